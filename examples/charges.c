/* The electrostatic energy of a cloud of charges, as it expands. Each rank sums some of the pairs.
 * It is slower than it has to be: docs/tutorial.md finds out why.
 *
 * Usage: charges [COUNT [STEPS]]
 * Build: tracefold mpicc -O2 charges.c -o charges -lm */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

struct charge {
  double x, y, z;
};

/* Without the attribute, the compiler may inline these, and their time would be main's. */
__attribute__((noinline)) static void place(struct charge* charges, int count, int step) {
  const double size = 1 + 0.01 * step;
  for (int i = 0; i < count; ++i)
    charges[i] = (struct charge){size * sin(i), size * sin(1.7 * i), size * sin(2.3 * i)};
}

__attribute__((noinline)) static double sum_pairs(const struct charge* charges, int count, int rank,
                                                  int ranks) {
  double energy = 0;
  for (int i = count * rank / ranks; i < count * (rank + 1) / ranks; ++i) {
    for (int j = 0; j < i; ++j) {
      const double x = charges[i].x - charges[j].x;
      const double y = charges[i].y - charges[j].y;
      const double z = charges[i].z - charges[j].z;
      energy += 1 / sqrt(x * x + y * y + z * z + 0.01);
    }
  }
  return energy;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int count = argc > 1 ? atoi(argv[1]) : 3000;
  const int steps = argc > 2 ? atoi(argv[2]) : 50;
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  struct charge* charges = calloc(count, sizeof *charges);
  if (charges == NULL) MPI_Abort(MPI_COMM_WORLD, 1);

  double energy = 0;
  for (int step = 0; step < steps; ++step) {
    place(charges, count, step);
    const double own = sum_pairs(charges, count, rank, ranks);
    MPI_Allreduce(&own, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("after %d steps, the energy is %.0f\n", steps, energy);
  free(charges);
  MPI_Finalize();
  return 0;
}
