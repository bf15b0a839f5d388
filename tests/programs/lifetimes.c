/* Communicators and messages with unusual lives, on 2 ranks. The argument picks the case. */
#include <mpi.h>
#include <string.h>

#include "check.h"

static int rank;

static void requests_outlive_their_communicator(void) {
  MPI_Comm comm;
  MPI_Request requests[2];
  int in = -1;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Recv_init(&in, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &requests[0]);
  MPI_Send_init(&rank, 1, MPI_INT, 1 - rank, 0, comm, &requests[1]);
  MPI_Comm_free(&comm);
  MPI_Startall(2, requests);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < 2; ++i) MPI_Request_free(&requests[i]);
  CHECK(in == 1 - rank);
}

static int free_inner(MPI_Comm comm, int keyval, void* inner, void* state) { return MPI_Comm_free(inner); }

/* More rounds than MPICH has communicators. */
static void freed_by_a_callback(void) {
  int keyval;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &keyval, NULL);
  for (int round = 0; round < 2500; ++round) {
    MPI_Comm outer, inner;
    MPI_Comm_dup(MPI_COMM_SELF, &outer);
    MPI_Comm_dup(outer, &inner);
    MPI_Comm_set_attr(outer, keyval, &inner);
    MPI_Comm_free(&outer);
  }
}

static void truncated(void) {
  int values[2] = {0, 0};
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (rank == 0) MPI_Ssend(values, 2, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) CHECK(MPI_Recv(values, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "outlive") == 0) requests_outlive_their_communicator();
  if (strcmp(argv[1], "callback") == 0) freed_by_a_callback();
  if (strcmp(argv[1], "truncated") == 0) truncated();
  if (strcmp(argv[1], "child") == 0 && rank == 0) CHECK(system(argv[2]) == 0);
  MPI_Finalize();
  return 0;
}
