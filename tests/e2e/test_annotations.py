"""Counters, parameters and the switch for recording, through Tracefold's interface and Score-P's."""
import csv
import re
import tarfile

import pytest

from harness import ALL_MODES, BUILD, PROGRAMS, RESULT_FILES, launcher, line_of, messages_in

STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
STEPS = 8
OFF = "MEASUREMENT OFF"


def counters_in(report):
    return {(each["name"], each["unit"], each["region"]): (each["count"], each["sum"], each["min"], each["max"])
            for each in report["user_counters"]}


def parameters_in(report):
    return {(each["name"], each["value"], each["region"]): each["count"] for each in report["parameters"]}


def user_visits(shop, run):
    return {each["name"]: each["visits"] for each in shop.json("report", run)["regions"] if each["paradigm"] == "user"}


def records(shop, anchor):
    printed = shop.run("otf2-print", anchor)
    assert printed.stderr == ""
    return re.sub(r" <\d+>", "", printed.stdout)


@pytest.fixture(scope="module")
def annotated(module_shop):
    program = module_shop.build("mpicc.openmpi", "scorep_user.c", "-DSCOREP_USER_ENABLE", "-std=gnu99", *STRICT)
    result = module_shop.run(*launcher("openmpi", 2), program, STEPS, mode=ALL_MODES, timing="exact", dir="run")
    assert (result.stdout, messages_in(result)) == ("0 1\n0 1\n", [])
    module_shop.run(*launcher("openmpi", 2), program, STEPS, mode="folded", dir="histograms")
    module_shop.run("tracefold", "export", "histograms", "--to", "cube", "-o", "histograms.cubex")
    module_shop.run("tracefold", "import", "run/traces.otf2", "-o", "imported.tfold")
    return module_shop


@pytest.mark.parametrize("file", [*(f"run/{name}" for name in RESULT_FILES), "imported.tfold", "histograms",
                                  "histograms.cubex"])
def test_every_file_has_the_regions_parameters_and_metrics(annotated, file):
    report = annotated.json("report", file)
    assert user_visits(annotated, file) == {"whole": 2, "step": 16, "solve": 16, OFF: 2, "attempt": 2, "by name": 2}
    assert counters_in(report) == {("residual", "m/s<2>", "solve"): (16, 12, 0, 1.5),
                                   ("cells", "#", "step"): (16, 1600, 100, 100),
                                   ("time", "s", "whole"): (2, -6, -3, -3)}
    assert parameters_in(report) == {("size", "-10", "solve"): 8, ("size", "20", "solve"): 8,
                                     ("mask", str(2**64 - 1), "solve"): 16,
                                     ("method", "<jacobi>", "solve"): 4, ("method", "cg", "solve"): 12}
    seconds = {each["value"]: each["inclusive_seconds"] for each in report["parameters"]}
    regions = {each["name"]: each for each in report["regions"] if each["paradigm"] == "user"}
    if "histograms" in file:
        assert set(seconds.values()) == {None}
    else:
        assert 0.04 <= seconds["20"] < seconds["20"] + seconds["-10"] <= regions["solve"]["inclusive_seconds"]
    assert regions["whole"]["counters"] == {"residual": 12, "cells": 1600, "time": -6}
    assert regions["whole"]["exclusive_counters"] == {"residual": 0, "cells": 0, "time": -6}
    assert (regions["step"]["file"], regions["step"]["line"]) == \
        (str(PROGRAMS / "scorep_user.c"), line_of("scorep_user.c", '"step"'))


def test_the_text_and_cube_show_them(annotated):
    text = annotated.run("tracefold", "report", "run").stdout
    assert re.search(r"16 +12 +0 +0.75 +1.5 +residual \[m/s<2>\] in solve\n", text)
    assert re.search(r"\n +4 +[\d.]+ \S?s +method=<jacobi> in solve\n", text)
    with tarfile.open(annotated / "run/profile.cubex") as profile:
        names = re.findall("<uniq_name>(.*?)<", profile.extractfile("anchor.xml").read().decode())
    assert {"residual", "cells", "time_", "size=20"} <= set(names)
    assert "reading name=residual value=0,0.5,1" in annotated.run("tracefold", "dump", "histograms", "--loops").stdout


def test_otf2_has_its_own_records_for_them(annotated):
    printed = records(annotated, "run/traces.otf2")
    for pattern, count in [(r'PARAMETER_INT64 .*"size", Value: -10', 8),
                           (rf'PARAMETER_UINT64 .*Value: {2**64 - 1}', 16),
                           (r'PARAMETER_STRING .*"method", Value: "<jacobi>"', 4),
                           (r'METRIC .*"residual"; DOUBLE; 1.5', 4), (r'METRIC .*"cells"; UINT64; 100', 16),
                           (r'METRIC .*"time"; INT64; -3', 2), ("MEASUREMENT_ON_OFF .*Mode: OFF", 2),
                           ("MEASUREMENT_ON_OFF .*Mode: ON", 2)]:
        assert len(re.findall(pattern, printed)) == count, pattern
    assert re.search(r'REGION .*Name: "step".*Role: LOOP, Paradigm: USER',
                     annotated.run("otf2-print", "-G", "run/traces.otf2").stdout)
    for source in ["run/trace.tfold", "imported.tfold"]:
        annotated.run("tracefold", "export", source, "--to", "otf2", "-o", source + ".out")
        assert records(annotated, source + ".out/traces.otf2") == printed


def test_they_fold_and_do_not_disturb_other_commands(annotated):
    annotated.run(*launcher("openmpi", 2), "./scorep_user-mpicc.openmpi", 4000, mode="folded", dir="long")
    assert annotated.json("info", "long")["bytes"]["structure"] < \
        annotated.json("info", "histograms")["bytes"]["structure"] + 60
    assert counters_in(annotated.json("report", "long"))["residual", "m/s<2>", "solve"] == (8000, 6000, 0, 1.5)
    assert annotated.json("analyze", "run")["wait_seconds"]["wait_at_barrier"] > 0
    annotated.run(*launcher("openmpi", 2), "tracefold", "replay", "histograms")
    annotated.run("tracefold", "export", "histograms", "--to", "otf2", "-o", "drawn")
    assert records(annotated, "drawn/traces.otf2").count("PARAMETER_STRING") == 16
    annotated.run("tracefold", "export", "run", "--to", "perfetto", "-o", "run.pftrace")


def test_the_macros_are_empty_unless_enabled_and_obey_the_filter_in_cxx(shop):
    source = PROGRAMS / "scorep_user.c"
    shop.run("tracefold", "mpicc.mpich", *STRICT, source, "-o", "plain")
    assert "U SCOREP" not in shop.run("nm", "plain").stdout
    shop.run("tracefold", "--user", "--nocompiler", "mpicxx.mpich", "-xc++", *STRICT, source, "-o", "app")
    (shop / "names").write_text(r"SCOREP_REGION_NAMES_BEGIN EXCLUDE step by\ name M* SCOREP_REGION_NAMES_END")
    assert messages_in(shop.run(*launcher("mpich", 1), "./app", 2, dir="run", mode="folded", filter="names")) == []
    assert shop.call_paths("run") == {
        "MPI_Init": 1, "scope": 1, "scope/inner scope": 1, "whole": 1, "whole/solve": 2, "whole/solve/MPI_Barrier": 2,
        OFF: 1, "attempt": 1, "MPI_Finalize": 1}
    (shop / "files").write_text("SCOREP_FILE_NAMES_BEGIN EXCLUDE */scorep_user.c SCOREP_FILE_NAMES_END")
    assert messages_in(shop.run(*launcher("mpich", 1), "./app", 2, dir="none", filter="files")) == []
    assert user_visits(shop, "none") == {OFF: 1}
    assert shop.run(*launcher("mpich", 1), "./app", 2, mode="off").stdout == "0 1\n"


def test_the_macros_for_fortran(shop):
    source = PROGRAMS / "scorep_user.F90"
    shop.run("tracefold", "gfortran", source, "-o", "plain")
    assert shop.run("./plain", dir="plain-run").stdout == "5 5\n"
    shop.run("tracefold", "--user", "gfortran", "-std=f2008", source, "-o", "app")
    result = shop.run("./app", dir="run")
    assert (result.stdout, result.stderr) == ("0 1\n", "")
    visits = user_visits(shop, "run")
    step = next(name for name in visits if name.startswith("a step"))
    assert visits == {"whole": 1, step: 4, "solver": 4, OFF: 1, "attempt": 1, "by name": 1}
    report = shop.json("report", "run")
    assert counters_in(report) == {("residual", "m", step): (4, 1, 0.25, 0.25), ("cells", "#", step): (8, 50, 1, 10)}
    assert parameters_in(report) == {("size", "0", "solver"): 2, ("size", "-1", "solver"): 2,
                                     ("mask", "7", "solver"): 4, ("method", "cg", "solver"): 4}


FORTRAN_BODY = """
      character(len=9) name
      name = 'work'
      call tracefold_phase('first')
      call tracefold_region_begin(name)
      call tracefold_counter('x', 1.5d0)
      call tracefold_parameter_string('kind', name)
      {more}
      call tracefold_region_end('work')
      call tracefold_recording_off()
      call tracefold_counter('x', 100d0)
      call tracefold_recording_on()
      call tracefold_progress()
      end
"""
GENERIC_CALLS = """if (tracefold_is_recording()) call tracefold_counter('x', 2)
      call tracefold_counter('x', 0.5)
      call tracefold_parameter('n', 3)"""


@pytest.mark.parametrize("file, declaration", [("a.f90", "use tracefold"), ("a.f", "include 'tracefold/tracefold.inc'"),
                                               ("a.f", "")])
def test_tracefolds_routines_for_fortran(shop, file, declaration):
    (shop / file).write_text(f"      {declaration}" + FORTRAN_BODY.format(more=GENERIC_CALLS if declaration else ""))
    shop.run("tracefold", "gfortran", "-Wall", "-Werror", file, "-o", "a")
    assert shop.run("./a", dir="run").stderr == ""
    assert user_visits(shop, "run") == {"work": 1, "tracefold_phase: first": 1, "tracefold_progress": 1, OFF: 1}
    report = shop.json("report", "run")
    assert counters_in(report) == {("x", "", "work"): (3, 4, 0.5, 2) if declaration else (1, 1.5, 1.5, 1.5)}
    assert parameters_in(report) == {("kind", "work", "work"): 1} | ({("n", "3", "work"): 1} if declaration else {})


def test_the_module_can_be_compiled_with_any_compiler(shop):
    shop.run("gfortran", "-std=f95", "-Wall", "-Werror", "-c", BUILD / "include/tracefold/tracefold.f90")
    assert (shop / "tracefold.mod").exists()


def test_the_cxx_forms_with_many_and_odd_values(shop):
    (shop / "a.cpp").write_text(r"""#include <tracefold/tracefold.h>
        #include <cmath>
        #include <string>
        int main() {
          for (int i = 0; i < 150; ++i) {
            tracefold::ScopedRegion region{"step"};
            tracefold::parameter(std::string{"i"}, i);
            tracefold::counter("\x1b[31m\xff\"", i);
          }
          tracefold::parameter("text", std::string{"a\nb"});
          tracefold::counter("diverged", INFINITY);
          tracefold_counter(nullptr, -0.0);
          return tracefold::is_recording() ? 0 : 1;
        }""")
    shop.run("tracefold", "clang++", "-std=c++11", *STRICT, "a.cpp", "-o", "a")
    shop.run("./a", mode=ALL_MODES, dir="run")
    for file in RESULT_FILES:
        report = shop.json("report", f"run/{file}")
        assert counters_in(report) == {('\x1b[31m\ufffd"', "", "step"): (150, 11175, 0, 149),
                                       ("diverged", "", "main"): (1, None, None, None),
                                       ("(null)", "", "main"): (1, 0, 0, 0)}
        assert parameters_in(report) == {("i", str(i), "step"): 1 for i in range(100)} | \
            {("i", "(other values)", "step"): 50, ("text", "a\nb", "main"): 1}
    text = shop.run("tracefold", "report", "run").stdout
    assert "\x1b" not in text and r"text=a\x0ab in main" in text
    assert [each["value"] for each in shop.events("run") if "value" in each][-3:] == ["a\nb", "inf", 0]


@pytest.fixture(scope="module")
def switching(module_shop):
    return module_shop.build("mpicc.mpich", "switching.c", "-pthread")


def test_what_is_open_at_a_switch_stays_nested(shop, switching):
    result = shop.run(*launcher("mpich", 1), switching, "nested", mode=ALL_MODES, dir="run")
    assert messages_in(result) == []
    assert {path: visits for path, visits in shop.call_paths("run").items() if OFF not in path} == {
        "main": 1, "main/MPI_Init": 1, "main/resume_inside": 1, "main/resume_inside/seen": 1, "main/stop": 1,
        "main/MPI_Finalize": 1}
    for file in RESULT_FILES:
        regions = shop.regions(f"run/{file}")
        assert "unseen" not in regions and regions[OFF]["exclusive_seconds"] >= 0.03
    assert re.findall(r"Mode: (\w+)", records(shop, "run/traces.otf2")) == ["OFF", "ON", "OFF"]


def test_the_switch_holds_for_all_threads(shop, switching):
    shop.run(*launcher("mpich", 1), switching, "thread", dir="run")
    regions = shop.regions("run")
    assert "unseen" not in regions and regions["seen"]["visits"] == 20000


def test_a_trace_that_lacks_communication_says_so(shop, switching):
    assert messages_in(shop.run(*launcher("mpich", 2), switching, "straddle", mode=ALL_MODES, dir="run")) == []
    warning = "the program turned recording off around some of its MPI calls"
    assert shop.json("report", "run")["warnings"] == [warning]
    assert shop.regions("run")["MPI_Send"]["visits"] == 1
    assert warning in shop.run("tracefold", "analyze", "run/traces.otf2").stdout
    shop.run("tracefold", "export", "run/trace.tfold", "--to", "otf2", "-o", "out")
    assert records(shop, "out/traces.otf2").count("MPI_COLLECTIVE_END") == 2
    assert warning in shop.run(*launcher("mpich", 2), "tracefold", "replay", "run", status=2).stderr


def test_they_survive_a_kill(shop, switching):
    modes = ["profile", "folded", "trace"]
    jobs = [shop.start(*launcher("mpich", 1), switching, "die", mode=mode, dir=mode) for mode in modes]
    for mode, job in zip(modes, jobs):
        shop.finish(job, status=None)
        shop.run("tracefold", "recover", mode)
        report = shop.json("report", mode)
        assert counters_in(report) == {("beats", "", "die"): (101, 204, 2, 4)}
        assert parameters_in(report) == {("state", "dying", "die"): 1}
        assert mode == "folded" or report["parameters"][0]["inclusive_seconds"] >= 1.3
        assert "unseen" not in shop.regions(mode) and user_visits(shop, mode) == {OFF: 2}


def test_a_counter_named_like_a_column_gets_its_own(shop):
    (shop / "a.c").write_text('#include <tracefold/tracefold.h>\nint main(void) { tracefold_counter("seconds", 70); }')
    shop.run("tracefold", "gcc", "a.c", "-o", "a")
    shop.run("./a", dir="run")
    row, *_ = csv.DictReader(shop.run("tracefold", "report", "run", "--csv").stdout.splitlines())
    assert float(row["inclusive_seconds_"]) == 70 and float(row["inclusive_seconds"]) < 10
