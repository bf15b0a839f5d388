# shellcheck shell=bash
cp "$RUNS/exact_heat/manifest.json" .
