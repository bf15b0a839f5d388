#!/usr/bin/env bash
# Records a program at each problem size and rank count, several times, and shows how each size scales.
#
#   RANKS="1 2 4" SIZES="2000 4000" REPEATS=3 LAUNCHER=mpirun sweep.sh NEW-DIRECTORY PROGRAM [ARGUMENT...]
#
# The size is the program's first argument. The program need not be built with the wrapper.
set -euo pipefail
if (($# < 2)); then
  echo "usage: $0 NEW-DIRECTORY PROGRAM [ARGUMENT...]" >&2
  exit 2
fi
results=$1 program=$2
shift 2
read -ra rank_counts <<<"${RANKS:-1 2}"
read -ra sizes <<<"${SIZES:-2000 4000}"
read -ra launcher <<<"${LAUNCHER:-mpirun}"
export TRACEFOLD_MODE=${TRACEFOLD_MODE:-folded} TRACEFOLD_TIMING=${TRACEFOLD_TIMING:-exact}
mkdir -- "$results" && mkdir -- "$results/logs" || exit 2

status=0
for size in "${sizes[@]}"; do
  runs=()
  # Repeats are the outer loop, so that a busy minute does not spoil all runs of one rank count.
  for ((repeat = 1; repeat <= ${REPEATS:-3}; ++repeat)); do
    for ranks in "${rank_counts[@]}"; do
      run=$results/size$size-ranks$ranks-repeat$repeat
      log=$results/logs/${run##*/}.log
      if TRACEFOLD_DIR=$run "${launcher[@]}" -n "$ranks" tracefold run "$program" "$size" "$@" >"$log" 2>&1; then
        runs+=("$run")
      else
        echo "$run failed, and is left out: see $log" >&2
        status=1
      fi
    done
  done
  ((${#runs[@]} > 0)) || continue
  printf '\nSize %s\n' "$size"
  tracefold scaling "${runs[@]}" --plot "$results/size$size.svg"
  tracefold scaling "${runs[@]}" --csv >"$results/size$size.csv"
done
exit $status
