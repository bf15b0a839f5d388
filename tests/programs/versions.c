/* One program in several versions, for `compare` and `scaling`. It sleeps, so that it needs no free core.
 *
 * Usage: versions [VALUES [FATE]]. With a FATE, rank 0 is killed after the first step. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef MOVED
#line 500
#endif

static volatile int sink;

__attribute__((noinline)) static void tiny(int value) { sink = value; }

__attribute__((noinline)) static void prepare(void) {
  for (int i = 0; i < 15000; ++i) tiny(i);
  usleep(30000);
}

__attribute__((noinline)) static void work(int parts) {
#pragma omp parallel for
  for (int part = 0; part < parts; ++part) usleep(20000);
}

#ifdef MOVED
__attribute__((always_inline)) inline
#else
__attribute__((noinline))
#endif
    static void
    exchange(int count) {
  static int values[1000];
  MPI_Bcast(values, count, MPI_INT, 0, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  int level = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  prepare();
  for (int step = 0; step < 2; ++step) {
    work(4 / ranks);
    exchange(argc > 1 ? atoi(argv[1]) : 10);
    if (argc > 2 && rank == 0) raise(SIGKILL);
  }
  MPI_Finalize();
  return 0;
}
