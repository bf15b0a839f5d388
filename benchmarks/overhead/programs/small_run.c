/* As little as a program can do, so that what a tool adds to it is the tool's start and finish. */
#ifdef WITH_MPI
#include <mpi.h>
#endif
#include <stdio.h>

__attribute__((noinline)) static void greet(void) { puts("hello"); }

int main(void) {
#ifdef WITH_MPI
  MPI_Init(NULL, NULL);
  MPI_Barrier(MPI_COMM_WORLD);
#endif
  greet();
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return 0;
}
