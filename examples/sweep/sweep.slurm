#!/usr/bin/env bash
#SBATCH --job-name=sweep
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=16
#SBATCH --exclusive
#SBATCH --time=01:00:00
#
# A sweep in one allocation, so that all runs get the same nodes. The ranks double, and end at the allocation's.
#
#   SIZES="20000 40000" REPEATS=3 sbatch [--nodes=N --ntasks-per-node=N] sweep.slurm PROGRAM [ARGUMENT...]
#
# The size is the program's first argument. The results are in sweep-JOB.
set -euo pipefail
program=${1:?usage: sbatch sweep.slurm PROGRAM [ARGUMENT...]}
shift
per_node=${SLURM_NTASKS_PER_NODE:?submit this with sbatch}
read -ra sizes <<<"${SIZES:-20000 40000}"
export TRACEFOLD_MODE=${TRACEFOLD_MODE:-folded} TRACEFOLD_TIMING=${TRACEFOLD_TIMING:-exact}
results=sweep-$SLURM_JOB_ID
mkdir "$results" "$results/logs"
allocated=$((SLURM_JOB_NUM_NODES * per_node))
rank_counts=()
for ((ranks = 1; ranks < allocated; ranks *= 2)); do rank_counts+=("$ranks"); done
rank_counts+=("$allocated")

status=0
for size in "${sizes[@]}"; do
  finished=()
  for repeat in $(seq "${REPEATS:-3}"); do
    for ranks in "${rank_counts[@]}"; do
      export TRACEFOLD_DIR=$results/size$size-ranks$ranks-repeat$repeat
      log=$results/logs/${TRACEFOLD_DIR##*/}.log
      # Each run fills as few nodes as it can.
      if srun --nodes=$(((ranks + per_node - 1) / per_node)) --ntasks="$ranks" --kill-on-bad-exit=1 \
        --output="$log" tracefold run "$program" "$size" "$@"; then
        finished+=("$TRACEFOLD_DIR")
      else
        echo "$TRACEFOLD_DIR failed, and is left out: see $log" >&2
        status=1
      fi
    done
  done
  if ((${#finished[@]} > 0)); then
    tracefold scaling "${finished[@]}" --plot "$results/size$size.svg" | tee "$results/size$size.txt"
  fi
done
exit $status
