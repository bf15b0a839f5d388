/* The lives of requests and of the handles that they depend on. On 2 ranks. */
#include <sys/resource.h>

#include "mpi_cases.h"
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#if MPI_VERSION < 4 && OMPI_MAJOR_VERSION < 5
#define MPI_Allreduce_init MPIX_Allreduce_init
#define MPI_Gatherv_init MPIX_Gatherv_init
#endif

#define OTHER (1 - rank)

static void persistent(void) {
  int in = -1;
  MPI_Request requests[2];
  MPI_Recv_init(&in, 1, MPI_INT, OTHER, 3, WORLD, &requests[0]);
  MPI_Send_init(&rank, 1, MPI_INT, OTHER, 3, WORLD, &requests[1]);
  for (int round = 0; round < 100; ++round) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  for (int i = 0; i < 2; ++i) {
    MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[i]);
  }
  CHECK(in == OTHER);
}

/* Nothing is received until all have been started. */
static void restarted_while_under_way(void) {
  static char buffer[6 * (100000 + MPI_BSEND_OVERHEAD)], data[100000];
  MPI_Request request;
  MPI_Buffer_attach(buffer, sizeof buffer);
  MPI_Bsend_init(data, sizeof data, MPI_BYTE, OTHER, 4, WORLD, &request);
  for (int round = 0; round < 5; ++round) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
  for (int round = 0; round < 5; ++round)
    MPI_Recv(data, sizeof data, MPI_BYTE, OTHER, 4, WORLD, MPI_STATUS_IGNORE);
}

static void persistent_collectives(void) {
  const int counts[2] = {1, 2}, offsets[2] = {0, 1}, own[2] = {rank + 1, rank + 1};
  int sum = 0, all[3];
  MPI_Request requests[2];
  MPI_Allreduce_init(own, &sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Gatherv_init(own, rank + 1, MPI_INT, all, counts, offsets, MPI_INT, 0, WORLD, MPI_INFO_NULL,
                   &requests[1]);
  for (int round = 0; round < 7; ++round) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  for (int i = 0; i < 2; ++i) MPI_Request_free(&requests[i]);
  CHECK(sum == 3);
}

static void cancels(void) {
  int in = -1, cancelled = 0;
  MPI_Request request;
  MPI_Status status;
  MPI_Irecv(&in, 1, MPI_INT, OTHER, 1, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Send(&rank, 1, MPI_INT, OTHER, 2, WORLD);
  MPI_Probe(OTHER, 2, WORLD, &status);
  MPI_Irecv(&in, 1, MPI_INT, OTHER, 2, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  CHECK(!cancelled && in == OTHER);
}

static void shared_handles(void) {
  char byte = 0;
  MPI_Request requests[10];
  for (int i = 0; i < 10; ++i)
    MPI_Isend(&byte, 1, MPI_BYTE, i % 5 == 2 ? MPI_PROC_NULL : OTHER, i, WORLD, &requests[i]);
  for (int i = 0; i < 8; ++i) MPI_Recv(&byte, 1, MPI_BYTE, OTHER, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
  for (int i = 9; i >= 0; --i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static long peak_kibibytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

static void freed_while_active(void) {
  long early = 0;
  int value = 0;
  for (int batch = 0; batch < 1000; ++batch) {
    for (int i = 0; i < 100; ++i) {
      MPI_Request request;
      if (rank == 0) MPI_Issend(&rank, 1, MPI_INT, 1, 1, WORLD, &request);
      if (rank == 0) MPI_Request_free(&request);
      if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Request acknowledgement;
    if (rank == 0) MPI_Irecv(&value, 1, MPI_INT, 1, 2, WORLD, &acknowledgement);
    if (rank == 1) MPI_Isend(&rank, 1, MPI_INT, 0, 2, WORLD, &acknowledgement);
    MPI_Wait(&acknowledgement, MPI_STATUS_IGNORE);
    if (batch == 100) early = peak_kibibytes();
  }
  CHECK(peak_kibibytes() - early < 3 * 1024);
}

static void freed_receive(void) {
  static int in;
  MPI_Request request;
  MPI_Irecv(&in, 1, MPI_INT, OTHER, 1, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Barrier(WORLD);
  MPI_Ssend(&rank, 1, MPI_INT, OTHER, 1, WORLD);
  MPI_Barrier(WORLD);
}

static void status_without_completion(void) {
  int in[4], done = 0;
  MPI_Request request;
  MPI_Irecv(in, 4, MPI_INT, MPI_ANY_SOURCE, 6, WORLD, &request);
  MPI_Send(&rank, 1, MPI_INT, OTHER, 6, WORLD);
  while (!done) MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
  MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void one_of_two_fails(void) {
  int data[2] = {0, 0};
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Send(data, 1, MPI_INT, OTHER, 1, WORLD);
  MPI_Send(data, 2, MPI_INT, OTHER, 2, WORLD);
  MPI_Barrier(WORLD);
  for (int i = 0; i < 2; ++i) MPI_Irecv(&data[i], 1, MPI_INT, OTHER, i + 1, WORLD, &requests[i]);
  CHECK(MPI_Waitall(2, requests, statuses) != MPI_SUCCESS && statuses[0].MPI_ERROR == MPI_SUCCESS);
}

static int query(void* state, MPI_Status* status) {
  MPI_Status_set_cancelled(status, 0);
  return MPI_Status_set_elements(status, MPI_BYTE, 5);
}
static int release(void* state) { return MPI_SUCCESS; }
static int refuse(void* state, int is_complete) { return MPI_SUCCESS; }

static void generalized(void) {
  int count = 0;
  MPI_Request request;
  MPI_Status status;
  MPI_Grequest_start(query, release, refuse, NULL, &request);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, &status);
  MPI_Get_count(&status, MPI_BYTE, &count);
  CHECK(count == 5);
}

static void copy_without_blocking(void) {
  int in = 0;
  MPI_Comm copy;
  MPI_Request request;
  if (rank == 1) MPI_Recv(&in, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Comm_idup(WORLD, &copy, &request);
  if (rank == 0) MPI_Ssend(&rank, 1, MPI_INT, 1, 1, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(&in, 1, MPI_INT, OTHER, 2, OTHER, 2, copy, MPI_STATUS_IGNORE);
  MPI_Comm_free(&copy);
}

/* Every other communicator has the ranks the other way round. */
static void reused_handles(void) {
  int data[20] = {0}, in[20];
  for (int round = 1; round <= 20; ++round) {
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Request requests[2];
    MPI_Comm_split(WORLD, 0, round % 2 ? rank : -rank, &comm);
    MPI_Type_contiguous(round, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Irecv(in, 1, type, MPI_ANY_SOURCE, round, comm, &requests[0]);
    MPI_Isend(data, 1, type, round % 2 ? OTHER : rank, round, comm, &requests[1]);
    MPI_Barrier(WORLD);
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
}

/* More types than any cache has slots, and as many requests. The second round reuses all their handles. */
static void thousands_of_handles(void) {
  enum { kTypes = 1500, kComms = 100, kLongest = 9 };
  static int data[2 * kLongest], in[kTypes][kLongest];
  static MPI_Datatype types[kTypes];
  static MPI_Request requests[2 * kTypes];
  MPI_Comm comms[kComms];
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < kComms; ++i) MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
    for (int i = 0; i < kTypes; ++i) {
      MPI_Type_vector(2 + (i + round) % 7, 1, 1 + round, MPI_INT, &types[i]);
      MPI_Type_commit(&types[i]);
      MPI_Irecv(in[i], kLongest, MPI_INT, 0, i, comms[i % kComms], &requests[i]);
      /* A handle that is copied does not show by its address which request it is. */
      MPI_Request copied;
      MPI_Isend(data, 1, types[i], 0, i, comms[i % kComms], &copied);
      requests[kTypes + i] = copied;
    }
    MPI_Waitall(2 * kTypes, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < kTypes; ++i) MPI_Type_free(&types[i]);
    for (int i = 0; i < kComms; ++i) MPI_Comm_free(&comms[i]);
  }
}

static void copy_outlives_its_parent(void) {
  MPI_Comm parent, copy;
  MPI_Request request;
  MPI_Comm_dup(WORLD, &parent);
  MPI_Comm_idup(parent, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&parent);
  MPI_Barrier(copy);
}

static void freed_out_of_sight(void) {
  MPI_Comm comm;
  int value = 0;
  MPI_Comm_dup(WORLD, &comm);
  PMPI_Comm_free(&comm);
  PMPI_Comm_split(WORLD, 0, -rank, &comm);
  MPI_Sendrecv_replace(&value, 1, MPI_INT, rank, 1, rank, 1, comm, MPI_STATUS_IGNORE);
}

static void received_in_another_order_than_probed(void) {
  static int data[3000];
  MPI_Message messages[3];
  MPI_Request requests[3];
  for (int i = 0; i < 3; ++i) {
    if (rank == 0) MPI_Isend(data, 1000 * (i + 1), MPI_INT, 1, 1, WORLD, &requests[i]);
    if (rank == 1) MPI_Mprobe(0, 1, WORLD, &messages[i], MPI_STATUS_IGNORE);
  }
  for (int i = 2; i >= 0; --i) {
    if (rank == 0) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Mrecv(data, 1000 * (i + 1), MPI_INT, &messages[i], MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  find_place();
  CASE(persistent);
  CASE(restarted_while_under_way);
  CASE(persistent_collectives);
  CASE(cancels);
  CASE(shared_handles);
  CASE(freed_while_active);
  CASE(freed_receive);
  CASE(status_without_completion);
  CASE(one_of_two_fails);
  CASE(generalized);
  CASE(copy_without_blocking);
  CASE(reused_handles);
  CASE(thousands_of_handles);
  CASE(copy_outlives_its_parent);
  CASE(freed_out_of_sight);
  CASE(received_in_another_order_than_probed);
  return finish();
}
