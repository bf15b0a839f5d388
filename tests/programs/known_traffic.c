/* Messages whose counts and sizes the tests of the report work out by hand. For 4 ranks. */
#include <time.h>
#include <tracefold/tracefold.h>

#include "mpi_cases.h"

static char out[1 << 16], in[1 << 16];

/* Rank r sends 100 (r + 1) bytes to the next in even passes, and twice that in odd ones. */
KEEP static void ring(void) {
  for (int pass = 0; pass < 10; ++pass) {
    MPI_Request request;
    MPI_Isend(out, 100 * (rank + 1) * (1 + pass % 2), MPI_CHAR, (rank + 1) % ranks, pass, WORLD, &request);
    MPI_Recv(in, sizeof in, MPI_CHAR, MPI_ANY_SOURCE, pass, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

/* Rank 3 sends to rank 1, and rank 2 to rank 0, but both know them by other numbers. */
KEEP static void renumbered(void) {
  MPI_Comm reversed, half, bridge;
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  if (rank == 3) MPI_Send(out, 40000, MPI_CHAR, 2, 0, reversed);
  if (rank == 1) MPI_Recv(in, 40000, MPI_CHAR, 0, 0, reversed, MPI_STATUS_IGNORE);
  MPI_Comm_split(WORLD, rank / 2, rank, &half);
  MPI_Intercomm_create(half, 0, WORLD, rank < 2 ? 2 : 0, 99, &bridge);
  if (rank == 2) MPI_Send(out, 0, MPI_CHAR, 0, 0, bridge);
  if (rank == 0) MPI_Recv(in, 0, MPI_CHAR, 0, 0, bridge, MPI_STATUS_IGNORE);
  MPI_Send(out, 5, MPI_CHAR, MPI_PROC_NULL, 0, WORLD);
  MPI_Sendrecv(out, 1, MPI_CHAR, 0, 0, in, 1, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  TOUCH();
}

KEEP static void lonely(void) {
  nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
  TOUCH();
}

KEEP static void descend(int depth) {
  if (depth > 0) descend(depth - 1);
  TOUCH();
}

/* The arguments are names of regions. */
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  find_place();
  CHECK(ranks == 4);
  ring();
  renumbered();
  descend(rank);
  if (rank == 2) lonely();
  MPI_Allreduce(out, in, 3, MPI_INT, MPI_SUM, WORLD);
  for (int i = 1; i < argc; ++i) {
    tracefold_region_begin(argv[i]);
    tracefold_region_end(argv[i]);
  }
  return finish();
}
