<?xml version="1.0" encoding="UTF-8"?>
<!-- A sweep for JUBE. Change the parameters, and then:
       jube run sweep.xml
       jube result -a sweep-results
     The text and plots of each size are in sweep-results/ID/run_shared. -->
<jube>
  <benchmark name="charges" outpath="sweep-results">
    <parameterset name="machine">
      <parameter name="compiler">mpicc</parameter>
      <parameter name="launcher">mpirun</parameter>
    </parameterset>
    <parameterset name="sweep">
      <parameter name="size" type="int">2000,4000</parameter>
      <parameter name="ranks" type="int">1,2</parameter>
      <parameter name="repeat" type="int">1,2,3</parameter>
    </parameterset>
    <parameterset name="recording">
      <parameter name="TRACEFOLD_MODE" export="true">folded</parameter>
      <parameter name="TRACEFOLD_TIMING" export="true">exact</parameter>
      <parameter name="TRACEFOLD_DIR" export="true">shared/size${size}/ranks${ranks}-repeat${repeat}</parameter>
    </parameterset>
    <fileset name="sources">
      <copy>../charges.c</copy>
    </fileset>

    <step name="build">
      <use>machine,sources</use>
      <do>tracefold $compiler -O2 charges.c -o charges -lm</do>
    </step>

    <step name="run" depend="build" shared="shared">
      <use>sweep,recording</use>
      <do>mkdir -p shared/size$size</do>
      <do>$launcher -n $ranks build/charges $size</do>
      <do>tracefold report "$TRACEFOLD_DIR" --json > report.json</do>
      <!-- This runs once, in the shared folder, when all runs are through. -->
      <do shared="true">
        for study in size*/; do
          tracefold scaling "$$study"* --plot "$${study%/}.svg" > "$${study%/}.txt" || exit;
        done
      </do>
    </step>

    <patternset name="report">
      <pattern name="seconds" type="float" unit="s">^  "seconds": $jube_pat_fp</pattern>
    </patternset>
    <analyser name="times">
      <use>report</use>
      <analyse step="run"><file>report.json</file></analyse>
    </analyser>
    <result>
      <use>times</use>
      <table name="times" style="csv" sort="size,ranks,repeat">
        <column>size</column>
        <column>ranks</column>
        <column>repeat</column>
        <column format=".4f">seconds</column>
      </table>
    </result>
  </benchmark>
</jube>
