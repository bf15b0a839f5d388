/* The last rank's work grows from 1 ms to 5 ms a step, and the others' stays at 1 ms. Each rank writes what
 * its steps really took, in seconds, to "work.RANK". With -DMARKED it marks its steps and phases. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

#ifdef MARKED
#include <tracefold/tracefold.h>
#else
#define tracefold_progress() ((void)0)
#define tracefold_phase(name) ((void)0)
#endif

enum { kSteps = 60, kSettings = 200 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double work(double seconds) {
  const double start = now();
  while (now() < start + seconds) continue;
  return now() - start;
}

int main(int argc, char** argv) {
  int rank = 0, ranks = 0, value = 0;
  double took[kSteps];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int setting = 0; setting < kSettings; ++setting) MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);

  for (int step = 1; step <= kSteps; ++step) {
    tracefold_phase("solve <&\"\033>");
    took[step - 1] = work(1e-3 + (rank == ranks - 1 ? 4e-3 * step / kSteps : 0));
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    tracefold_phase("check");
    work(1e-4);
    MPI_Barrier(MPI_COMM_WORLD);
    tracefold_progress();
  }

  char name[32];
  snprintf(name, sizeof name, "work.%d", rank);
  FILE* file = fopen(name, "w");
  if (file == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  for (int step = 0; step < kSteps; ++step) fprintf(file, "%.9f\n", took[step]);
  fclose(file);
  MPI_Finalize();
  return 0;
}
