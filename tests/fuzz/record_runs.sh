# shellcheck shell=bash
# Records small runs into the current directory, for the fuzzers' seeds. Each has a trace.tfold, and those
# that are named exact_* have a profile and an OTF2 trace too.
for program in patterns communicators collectives windows files random_calls; do
  tracefold mpicc -O1 "$PROJECT/tests/programs/$program.c" -o $program
done
tracefold mpicc -O1 "$PROJECT/examples/heat.c" -o heat

record() {
  local name=$1 timing=$2 ranks=$3 mode=folded
  shift 3
  [[ $timing == exact ]] && mode=profile,trace,folded
  TRACEFOLD_DIR=${timing}_$name TRACEFOLD_MODE=$mode TRACEFOLD_TIMING=$timing \
    timeout 120 mpirun -n "$ranks" "$@" >/dev/null
}

record heat histogram 4 ./heat 60 8
record heat exact 2 ./heat 5 8
record heat 100ns 2 ./heat 5 8
record transpose histogram 9 ./patterns transpose 6
record skipping histogram 9 ./patterns skipping2 6
record pairwise histogram 6 ./patterns pairwise 6
record communicators histogram 4 ./communicators
record collectives exact 4 ./collectives
record windows exact 2 ./windows
record files exact 2 ./files
TRACEFOLD_FOLDING_MEMORY=1MiB record stretches histogram 1 ./random_calls paths 1000
for name in heat windows files; do
  mkdir imported_$name
  tracefold import exact_$name/traces.otf2 -o imported_$name/trace.tfold
done
find . -maxdepth 1 -type f -delete
