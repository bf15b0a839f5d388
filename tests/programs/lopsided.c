/* Rank 1 works while rank 0 waits, until the file "later" appears. Then they change places, until "stop"
 * does. */
#include <mpi.h>
#include <stdio.h>
#include <tracefold/tracefold.h>
#include <unistd.h>

static void work_until(const char* file, const char* region, int worker) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int is_over = 0; !is_over;) {
    if (rank == worker) {
      tracefold_region_begin(region);
      usleep(20000);
      tracefold_region_end(region);
      is_over = access(file, F_OK) == 0;
    }
    MPI_Bcast(&is_over, 1, MPI_INT, worker, MPI_COMM_WORLD);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  FILE* started = fopen("started", "w");
  if (started != NULL) fclose(started);
  work_until("later", "early", 1);
  work_until("stop", "late", 0);
  MPI_Finalize();
  return 0;
}
