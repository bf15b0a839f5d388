/* Programs that stay within their library's limits, and whose replay has to as well. */
#include "mpi_cases.h"

static int steps;

static void freed_before_its_request(void) {
  for (int step = 0; step < steps; ++step) {
    int got;
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Recv_init(&got, 1, MPI_INT, rank, 0, copy, &request);
    MPI_Start(&request);
    MPI_Send(&step, 1, MPI_INT, rank, 0, copy);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
    MPI_Request_free(&request);
  }
}

static void highest_tag(void) {
  int *tag, is_set, got;
  MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &tag, &is_set);
  MPI_Sendrecv(&rank, 1, MPI_INT, rank, *tag, &got, 1, MPI_INT, rank, *tag, WORLD, MPI_STATUS_IGNORE);
}

static void many_wildcards(void) {
  enum { kOpen = 4096 };
  static int got[kOpen];
  static MPI_Request requests[kOpen];
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < kOpen; ++i) MPI_Irecv(&got[i], 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[i]);
    for (int i = 0; i < kOpen; ++i) MPI_Send(&i, 1, MPI_INT, rank, 0, WORLD);
    for (int i = kOpen - 1; i >= 0; --i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  find_place();
  steps = atoi(argv[2]);
  CASE(freed_before_its_request);
  CASE(highest_tag);
  CASE(many_wildcards);
  return finish();
}
