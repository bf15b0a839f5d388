/* Programs whose timing is known. On 2 ranks. */
#include <time.h>

#include "mpi_cases.h"

/* By a clock that the tests leave alone. */
static void spin(double seconds) {
  struct timespec start, now;
  clock_gettime(CLOCK_BOOTTIME, &start);
  do {
    clock_gettime(CLOCK_BOOTTIME, &now);
  } while (now.tv_sec - start.tv_sec + (now.tv_nsec - start.tv_nsec) / 1e9 < seconds);
}

/* Each message carries the time at which it was sent, so that rank 1 can print how long it really waited. */
static void late_sender(void) {
  for (int round = 0; round < 100; ++round) {
    struct timespec sent, posted;
    if (rank == 0) {
      spin(0.005);
      clock_gettime(CLOCK_REALTIME, &sent);
      MPI_Send(&sent, sizeof sent, MPI_BYTE, 1, 0, WORLD);
      MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    } else {
      clock_gettime(CLOCK_REALTIME, &posted);
      MPI_Recv(&sent, sizeof sent, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
      MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
      fprintf(stderr, "waited %.9f\n", sent.tv_sec - posted.tv_sec + (sent.tv_nsec - posted.tv_nsec) / 1e9);
    }
  }
}

KEEP void leaf(void) { TOUCH(); }

static void one_rank_fills_its_buffer(void) {
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; rank == 0 && i < 1000; ++i) leaf();
    MPI_Barrier(WORLD);
  }
}

static void one_slow_step(void) {
  for (int step = 0; step < 10000; ++step) {
    int got;
    spin(rank == 1 && step == 6789 ? 0.6 : 5e-6);
    MPI_Sendrecv(&step, 1, MPI_INT, (rank + 1) % ranks, 0, &got, 1, MPI_INT, (rank + ranks - 1) % ranks, 0,
                 WORLD, MPI_STATUS_IGNORE);
  }
}

static void keep_first(void* in, void* out, int* count, MPI_Datatype* type) {
  (void)type;
  memcpy(out, in, (size_t)*count * sizeof(int));
}

static void own_operator_and_file(void) {
  MPI_Op first;
  MPI_File file;
  int result = -1;
  MPI_Op_create(keep_first, 0, &first);
  MPI_Allreduce(&rank, &result, 1, MPI_INT, first, WORLD);
  MPI_Op_free(&first);
  MPI_File_open(WORLD, "result.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_all(file, &result, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  find_place();
  CASE(late_sender);
  CASE(one_slow_step);
  CASE(own_operator_and_file);
  CASE(one_rank_fills_its_buffer);
  return finish();
}
