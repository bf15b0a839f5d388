/* A row of cells that cost more the further right they are, and are first dealt out in equal numbers.
 * Every few steps, the ranks ask Tracefold how long each has worked, and move their borders to even that out.
 *
 * Usage: rebalance [ROUNDS [CELLS]]
 * Build: tracefold mpicc -O2 rebalance.c -o rebalance */
#include <stdio.h>
#include <stdlib.h>
#include <tracefold/mpi.h>

enum { STEPS_PER_ROUND = 5, MOST_PASSES = 4000 };

static double relax(int first, int end, int cells) {
  double sum = 0;
  for (int cell = first; cell < end; ++cell) {
    const double place = (double)cell / cells;
    double value = place;
    for (int pass = (int)(MOST_PASSES * place * place); pass >= 0; --pass)
      value = 0.5 * value + 1 / (2 + value);
    sum += value;
  }
  return sum;
}

/* Rank r has the cells from borders[r] up to borders[r + 1]. Within a rank, all are taken to cost the same.
 */
static void move_borders(int* borders, int* moved, const double* seconds, double total, int ranks) {
  double before = 0;
  int owner = 0;
  for (int rank = 1; rank < ranks; ++rank) {
    const double goal = total * rank / ranks;
    while (owner < ranks - 1 && before + seconds[owner] <= goal) before += seconds[owner++];
    moved[rank] =
        borders[owner] + (int)((borders[owner + 1] - borders[owner]) * (goal - before) / seconds[owner]);
  }
  for (int rank = 1; rank < ranks; ++rank) borders[rank] = moved[rank];
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int rounds = argc > 1 ? atoi(argv[1]) : 6;
  const int cells = argc > 2 ? atoi(argv[2]) : 4000;
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int borders[ranks + 1];
  int moved[ranks];
  double so_far[ranks];
  double earlier[ranks];
  double in_round[ranks];
  for (int i = 0; i <= ranks; ++i) borders[i] = (int)((long)cells * i / ranks);
  for (int i = 0; i < ranks; ++i) earlier[i] = 0;

  double result = 0;
  for (int round = 1; round <= rounds; ++round) {
    for (int step = 0; step < STEPS_PER_ROUND; ++step) {
      tracefold_region_begin("work");
      const double own = relax(borders[rank], borders[rank + 1], cells);
      tracefold_region_end("work");
      MPI_Allreduce(&own, &result, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
      tracefold_progress();
    }

    /* Every rank gets the same numbers, so all arrive at the same borders. */
    tracefold_view("work", MPI_COMM_WORLD, so_far);
    double total = 0;
    double longest = 0;
    for (int i = 0; i < ranks; ++i) {
      in_round[i] = so_far[i] - earlier[i];
      earlier[i] = so_far[i];
      total += in_round[i];
      if (in_round[i] > longest) longest = in_round[i];
    }
    if (total == 0) continue; /* TRACEFOLD_MODE=off */
    if (rank == 0) {
      printf("round %d: load balance %.0f%%, and rank 0 has %d cells\n", round, 100 * total / ranks / longest,
             borders[1]);
    }
    move_borders(borders, moved, in_round, total, ranks);
  }

  if (rank == 0) printf("result %.3f\n", result);
  MPI_Finalize();
  return 0;
}
