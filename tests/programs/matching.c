/* Runs whose matches depend on timing, or whose handles and constants differ between libraries. */
#include <unistd.h>

#include "mpi_cases.h"

static int out[1000], in[4][1000];

/* Each half has its ranks in reverse order, and is a line with nobody beyond its ends. */
static void symbolic_values(void) {
  MPI_Comm half;
  MPI_Datatype column;
  MPI_Request requests[2];
  MPI_Comm_split(WORLD, rank % 2, -rank, &half);
  MPI_Type_vector(6, 2, 50, MPI_INT, &column);
  MPI_Type_commit(&column);
  const int first = rank >= 2;
  const int next = first ? 1 : MPI_PROC_NULL, previous = first ? MPI_PROC_NULL : MPI_ANY_SOURCE;
  MPI_Sendrecv(out, 1, column, next, 3, in[0], 12, MPI_INT, previous, MPI_ANY_TAG, half, MPI_STATUS_IGNORE);
  MPI_Irecv(in[1], 1, column, previous, MPI_ANY_TAG, half, &requests[0]);
  MPI_Isend(out, 7, MPI_INT, next, 4, half, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Type_free(&column);
  MPI_Comm_free(&half);
}

/* Rank 0 faces all the others. */
static void across_groups(void) {
  MPI_Comm side, across, merged;
  MPI_Request requests[4];
  MPI_Comm_split(WORLD, rank > 0, -rank, &side);
  MPI_Intercomm_create(side, 0, WORLD, rank > 0 ? 0 : ranks - 1, 9, &across);
  for (int i = 1; i < ranks; ++i) {
    if (rank == 0) MPI_Recv(in[0], 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, across, MPI_STATUS_IGNORE);
    if (rank == i) MPI_Send(out, rank, MPI_INT, 0, 20 + rank, across);
  }
  MPI_Ibcast(in[0], 300, MPI_INT,
             rank == 0           ? 0
             : rank == ranks - 1 ? MPI_ROOT
                                 : MPI_PROC_NULL,
             across, &requests[1]);
  MPI_Iallreduce(out, in[1], 5, MPI_INT, MPI_MAX, across, &requests[0]);
  MPI_Ialltoall(out, 200, MPI_INT, in[2], 200, MPI_INT, WORLD, &requests[2]);
  MPI_Ibarrier(side, &requests[3]);
  for (int i = 3; i >= 0; --i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  MPI_Intercomm_merge(across, rank == 0, &merged);
  MPI_Bcast(in[0], 3, MPI_INT, 1, merged);
  MPI_Comm_free(&merged);
  MPI_Comm_free(&across);
  MPI_Comm_free(&side);
}

static void portable(void) {
  symbolic_values();
  across_groups();
}

enum { TASKS = 30, STOP = 1000 };

/* A result has a tag and size of its own, so that a wrong match shows. */
static void manage(MPI_Comm comm) {
  MPI_Request requests[2];
  for (int i = 0; i < 2; ++i) MPI_Irecv(in[i], 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[i]);
  const int results = TASKS + ranks - 1;
  for (int task = 0; task < results; ++task) {
    int index;
    MPI_Status status;
    MPI_Waitany(2, requests, &index, &status);
    if (task + 2 < results)
      MPI_Irecv(in[index], 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[index]);
    MPI_Send(out, 1, MPI_INT, status.MPI_SOURCE, task < TASKS ? task : STOP, comm);
  }
}

static void work(MPI_Comm comm, int least_polls) {
  for (int task = 50 + rank; task != STOP;) {
    MPI_Request request;
    MPI_Status status;
    int done = 0;
    MPI_Irecv(in[0], 1, MPI_INT, 0, MPI_ANY_TAG, comm, &request);
    /* These must fail, since the manager has not been asked yet. */
    for (int i = 0; i < least_polls * (1 + task % 3); ++i) MPI_Test(&request, &done, &status);
    CHECK(!done);
    MPI_Send(out, 1 + task, MPI_INT, 0, task, comm);
    for (MPI_Test(&request, &done, &status); !done; MPI_Test(&request, &done, &status)) usleep(100);
    task = status.MPI_TAG;
  }
}

static void manager_and_workers(int least_polls) {
  MPI_Comm reversed;
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  rank == ranks - 1 ? manage(reversed) : work(reversed, least_polls);
  MPI_Comm_free(&reversed);
}

static void few_polls(void) { manager_and_workers(2); }
static void many_polls(void) { manager_and_workers(2000); }

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  find_place();
  CASE(portable);
  CASE(few_polls);
  CASE(many_polls);
  return finish();
}
