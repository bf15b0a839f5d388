# shellcheck shell=bash
for run in "$RUNS"/exact_*; do
  cp "$run/profile.cubex" "$(basename "$run")"
  # Without the marks of the checksums.
  LC_ALL=C sed 's/XXH3/none/g' "$run/profile.cubex" >"$(basename "$run")_unchecked"
done
