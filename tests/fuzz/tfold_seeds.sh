# shellcheck shell=bash
for run in "$RUNS"/*/trace.tfold; do cp "$run" "$(basename "$(dirname "$run")")"; done
