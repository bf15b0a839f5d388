# shellcheck shell=bash
for run in "$RUNS"/exact_{heat,windows,files}; do
  for file in traces.otf2 traces.def traces/{0,1}.{def,evt}; do
    cat "$run/$file"
    printf '<next file>'
  done >"$(basename "$run")"
done
