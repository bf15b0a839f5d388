# shellcheck shell=bash
mkdir work
cd work || exit
tracefold gcc -O1 -DSERIAL -pthread "$PROJECT/tests/programs/mortal.c" -o lone
tracefold mpicc -O1 -pthread "$PROJECT/tests/programs/mortal.c" -o mortal

# The jobs end by a signal, so their status says nothing.
seed() {
  local name=$1
  shift
  TRACEFOLD_DIR=$name timeout 120 "$@" >/dev/null 2>&1 || true
  /usr/bin/python3 "$PROJECT/tests/fuzz/journal_seeds.py" "$name" >"../$name"
}

export TRACEFOLD_MODE=trace,folded TRACEFOLD_TIMING=exact
seed events ./lone 2 kill
TRACEFOLD_METRICS=perf::PAGE-FAULTS seed counters ./lone 1 kill
seed ranks mpirun -n 2 ./mortal 1 kill
export TRACEFOLD_MODE=profile,folded TRACEFOLD_TIMING=histogram
seed tail ./lone 47 kill
# shellcheck disable=SC2016  # The program's own shell expands it.
seed checkpoints mpirun -n 2 ./mortal 200 '!sleep 1; kill -9 $PPID'
# A library that kills each rank as it is about to finish leaves the journal of a whole program.
echo 'int raise(int); int MPI_Finalize(void) { return raise(9); }' | gcc -x c -shared -fPIC - -o fatal.so
for program in windows files communicators; do
  tracefold mpicc -O1 "$PROJECT/tests/programs/$program.c" -o $program
  TRACEFOLD_TIMING=exact TRACEFOLD_MODE=trace,folded seed "of_$program" mpirun -n 2 env LD_PRELOAD="$PWD/fatal.so" ./$program
done
cd .. && rm -r work
