# shellcheck shell=bash
for file in "$RUNS"/*/trace.tfold; do
  name=$(basename "$(dirname "$file")")
  cp "$file" "$name.tfold"
  PYTHONPATH=$PROJECT/tests/e2e /usr/bin/python3 -B "$PROJECT/tests/fuzz/tfold_seeds.py" "$file" >"$name.pieces"
done
