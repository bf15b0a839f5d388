#include <mpi.h>

#ifdef TRACEFOLD
#include <tracefold/tracefold.h>
#endif

__attribute__((noinline)) void first_half(void) { MPI_Barrier(MPI_COMM_WORLD); }

__attribute__((noinline)) void second_half(void) {
#ifdef TRACEFOLD
  tracefold_region_begin("marked");
  tracefold_region_end("marked");
#endif
  MPI_Barrier(MPI_COMM_WORLD);
}
