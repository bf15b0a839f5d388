/* Every kind of send, receive and completion, around a ring. Each part has tags of its own. */
#include <mpi.h>

#include "check.h"

static int rank, size, left, right;
static int out[4096], in[8][4096];
static const MPI_Comm world = MPI_COMM_WORLD;

static void send_modes(void) {
  static char attached[8192];
  MPI_Buffer_attach(attached, sizeof attached);
  MPI_Request requests[12];
  for (int i = 0; i < 8; ++i) MPI_Irecv(in[i], 100, MPI_INT, left, 10 + i, world, &requests[i]);
  MPI_Barrier(world);
  MPI_Send(out, 1, MPI_INT, right, 10, world);
  MPI_Bsend(out, 2, MPI_INT, right, 11, world);
  MPI_Rsend(out, 3, MPI_INT, right, 12, world);
  MPI_Ssend(out, 4, MPI_INT, right, 13, world);
  MPI_Isend(out, 5, MPI_INT, right, 14, world, &requests[8]);
  MPI_Ibsend(out, 6, MPI_INT, right, 15, world, &requests[9]);
  MPI_Irsend(out, 7, MPI_INT, right, 16, world, &requests[10]);
  MPI_Issend(out, 8, MPI_INT, right, 17, world, &requests[11]);
  MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < 8; ++i) CHECK(in[i][0] == left);
}

/* Completes some of 4 requests in the given way; returns how many. */
static int complete(int way, MPI_Request* requests, int done) {
  int index = 0, flag = 0, count = 0, indices[4];
  MPI_Status statuses[4];
  switch (way) {
    case 0: MPI_Wait(&requests[3 - done], statuses); return 1;
    case 1: MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE); return 1;
    case 2: MPI_Waitsome(4, requests, &count, indices, statuses); return count;
    case 3: MPI_Test(&requests[done], &flag, MPI_STATUS_IGNORE); return flag;
    case 4: MPI_Testany(4, requests, &index, &flag, statuses); return flag;
    case 5: MPI_Testsome(4, requests, &count, indices, MPI_STATUSES_IGNORE); return count;
    default: MPI_Testall(4, requests, &flag, statuses); return 4 * flag;
  }
}

static void completions(void) {
  for (int way = 0; way < 7; ++way) {
    MPI_Request requests[4];
    MPI_Irecv(in[0], 4096, MPI_INT, left, 20 + way, world, &requests[0]);
    MPI_Irecv(in[1], 4096, MPI_INT, right, 30 + way, world, &requests[1]);
    MPI_Isend(out, 1, MPI_INT, right, 20 + way, world, &requests[2]);
    MPI_Isend(out, 4000, MPI_INT, left, 30 + way, world, &requests[3]);
    for (int done = 0; done < 4;) done += complete(way, requests, done);
    CHECK(in[0][0] == left && in[1][3999] == right);
  }
}

static void wildcards(void) {
  for (int round = 0; round < 3; ++round) {
    if (rank != 0) MPI_Send(out, rank, MPI_INT, 0, 40 + rank, world);
    for (int i = 1; rank == 0 && i < size; ++i) {
      MPI_Request request;
      MPI_Status status;
      if (round == 0) {
        MPI_Recv(in[0], 4096, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, MPI_STATUS_IGNORE);
      } else if (round == 1) {
        MPI_Irecv(in[0], 4096, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
      } else {
        for (int found = 0; !found;) MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, world, &found, &status);
        MPI_Probe(status.MPI_SOURCE, MPI_ANY_TAG, world, &status);
        MPI_Recv(in[0], 4096, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, world, &status);
        CHECK(in[0][0] == status.MPI_SOURCE);
      }
    }
    MPI_Barrier(world);
  }
}

static void open_line(void) {
  const int before = rank == 0 ? MPI_PROC_NULL : left;
  const int after = rank == size - 1 ? MPI_PROC_NULL : right;
  MPI_Datatype strided;
  MPI_Type_vector(5, 3, 10, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  MPI_Sendrecv(out, 2, strided, after, 50, in[0], 30, MPI_INT, before, 50, world, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(in[0], 9, MPI_INT, before, 51, after, 51, world, MPI_STATUS_IGNORE);
  MPI_Request requests[2];
  MPI_Irecv(in[1], 1, strided, before, 52, world, &requests[0]);
  MPI_Type_free(&strided);
  MPI_Isend(out, 15, MPI_INT, after, 52, world, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Small sends are complete at once, and may all get one handle. */
static void shared_handles(void) {
  MPI_Request requests[10];
  for (int i = 0; i < 10; ++i)
    MPI_Isend(out, 1, MPI_CHAR, i % 5 == 4 ? MPI_PROC_NULL : right, 60, world, &requests[i]);
  for (int i = 0; i < 8; ++i) MPI_Recv(in[0], 1, MPI_CHAR, left, 60, world, MPI_STATUS_IGNORE);
  for (int i = 9; i >= 0; --i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void cancel_and_free(void) {
  MPI_Request request;
  MPI_Status status;
  int cancelled = 0;
  MPI_Irecv(in[0], 1, MPI_INT, MPI_ANY_SOURCE, 70, world, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  CHECK(cancelled);
  MPI_Barrier(world);

  MPI_Isend(out, 1, MPI_INT, right, 70, world, &request);
  MPI_Request_free(&request);
  MPI_Probe(left, 70, world, &status);
  MPI_Irecv(in[0], 1, MPI_INT, left, 70, world, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  CHECK(!cancelled);
}

static void persistent(void) {
  MPI_Request requests[3];
  MPI_Recv_init(in[0], 16, MPI_INT, MPI_ANY_SOURCE, 80, world, &requests[0]);
  MPI_Send_init(out, 16, MPI_INT, right, 80, world, &requests[1]);
  MPI_Send_init(out, 16, MPI_INT, MPI_PROC_NULL, 80, world, &requests[2]);
  for (int round = 0; round < 10; ++round) {
    MPI_Start(&requests[0]);
    MPI_Startall(2, &requests[1]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  for (int i = 0; i < 3; ++i) MPI_Request_free(&requests[i]);
}

static void matched_probes(void) {
  MPI_Request requests[3];
  MPI_Message message;
  MPI_Isend(out, 11, MPI_INT, right, 90, world, &requests[0]);
  MPI_Isend(out, 12, MPI_INT, right, 91, world, &requests[1]);
  MPI_Mprobe(MPI_ANY_SOURCE, 90, world, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in[0], 20, MPI_INT, &message, MPI_STATUS_IGNORE);
  for (int found = 0; !found;) MPI_Improbe(left, 91, world, &found, &message, MPI_STATUS_IGNORE);
  MPI_Imrecv(in[1], 20, MPI_INT, &message, &requests[2]);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  MPI_Mprobe(MPI_PROC_NULL, 0, world, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in[0], 20, MPI_INT, &message, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
  for (int i = 0; i < 4096; ++i) out[i] = rank;
  send_modes();
  completions();
  MPI_Barrier(world);
  wildcards();
  open_line();
  shared_handles();
  cancel_and_free();
  persistent();
  matched_probes();
  MPI_Finalize();
  if (rank == 0) puts("ok");
  return 0;
}
