/* Arguments that are special, or that mean nothing on some ranks. On 4 ranks. */
#include <stdint.h>
#include <sys/mman.h>

#include "mpi_cases.h"

static const int kCounts[4] = {1, 2, 3, 4}, kOffsets[4] = {0, 1, 3, 6};

static void in_place(void) {
  int data[16] = {0}, twos[4] = {2, 2, 2, 2}, offsets[4] = {0, 2, 4, 6}, bytes[4] = {0, 8, 16, 24};
  const MPI_Datatype types[4] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
  data[rank] = rank;
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, data, 1, MPI_INT, WORLD);
  CHECK(data[3] == 3);
  MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, data, twos, offsets, MPI_INT, WORLD);
  MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, data, twos, bytes, types, WORLD);
  MPI_Reduce_scatter(MPI_IN_PLACE, data, kCounts, MPI_INT, MPI_SUM, WORLD);
}

static void garbage_off_the_root(void) {
  int all[10] = {0}, own[4] = {rank, rank, rank, rank};
  for (intptr_t step = 1; step <= 200; ++step) {
    const MPI_Datatype type = rank == 0 ? MPI_INT : (MPI_Datatype)(step * step * 4099);
    const int *counts = rank == 0 ? kCounts : NULL, *offsets = rank == 0 ? kOffsets : NULL;
    MPI_Gatherv(own, rank + 1, MPI_INT, all, counts, offsets, type, 0, WORLD);
    MPI_Scatterv(all, counts, offsets, type, own, rank + 1, MPI_INT, 0, WORLD);
  }
  CHECK(own[0] == rank);
}

static void walls(void) {
  const int left = rank == 0 ? MPI_PROC_NULL : rank - 1, right = rank == ranks - 1 ? MPI_PROC_NULL : rank + 1;
  for (int step = 0; step < 10; ++step) {
    int in = -1;
    MPI_Request requests[2];
    MPI_Sendrecv(&rank, 1, MPI_INT, right, 1, &in, 1, MPI_INT, left, 1, WORLD, MPI_STATUS_IGNORE);
    CHECK(in == rank - 1);
    MPI_Irecv(&in, 1, MPI_INT, right, 2, WORLD, &requests[0]);
    MPI_Isend(&rank, 1, MPI_INT, left, 2, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
}

static void wildcards(void) {
  int data[3][100] = {{0}};
  MPI_Request requests[3];
  if (rank != 0) MPI_Send(data, 3 * rank, MPI_INT, 0, 10 + rank, WORLD);
  for (int i = 0; rank == 0 && i < 3; ++i)
    MPI_Recv(data, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  if (rank != 0) MPI_Send(data, 5 * rank, MPI_INT, 0, 20 + rank, WORLD);
  for (int i = 0; rank == 0 && i < 3; ++i)
    MPI_Irecv(data[i], 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[i]);
  if (rank == 0) MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

static void matched_probes(void) {
  MPI_Comm reversed;
  MPI_Message message;
  MPI_Request request;
  int data[8] = {0}, found = 0;
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  if (rank == 0) {
    MPI_Send(data, 2, MPI_INT, 0, 1, reversed);
    MPI_Send(data, 3, MPI_INT, 0, 2, reversed);
  } else if (rank == 3) {
    MPI_Mprobe(MPI_ANY_SOURCE, 1, reversed, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(data, 8, MPI_INT, &message, MPI_STATUS_IGNORE);
    while (!found) MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &found, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(data, 8, MPI_INT, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Mprobe(MPI_PROC_NULL, 0, reversed, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(data, 8, MPI_INT, &message, MPI_STATUS_IGNORE);
  MPI_Comm_free(&reversed);
}

/* Rank 0 is one group, and the others are the second. */
static void intercommunicator(void) {
  MPI_Comm side, inter, merged;
  MPI_Request request;
  int data[10] = {0}, own[3] = {rank, rank, rank};
  const int root = rank == 0 ? 1 : (rank == 2 ? MPI_ROOT : MPI_PROC_NULL);
  MPI_Comm_split(WORLD, rank > 0, 0, &side);
  MPI_Intercomm_create(side, 0, WORLD, rank == 0 ? 1 : 0, 7, &inter);
  if (rank == 0) MPI_Send(own, 3, MPI_INT, 2, 5, inter);
  if (rank == 3) MPI_Recv(data, 3, MPI_INT, MPI_ANY_SOURCE, 5, inter, MPI_STATUS_IGNORE);
  MPI_Bcast(own, 2, MPI_INT, root, inter);
  CHECK(own[0] == (rank == 0 ? 2 : rank));
  MPI_Ibcast(own, 1, MPI_INT, root, inter, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Allgatherv(own, rank == 0 ? 1 : rank, MPI_INT, data, kCounts, kOffsets, MPI_INT, inter);
  MPI_Group local, leader;
  const int first = 0;
  MPI_Comm_group(inter, &local);
  MPI_Group_incl(local, 1, &first, &leader);
  MPI_Comm_create(inter, leader, &merged);
  if (rank < 2) MPI_Comm_free(&merged);
  MPI_Intercomm_merge(inter, rank == 0, &merged);
  MPI_Barrier(merged);
  MPI_Comm_free(&merged);
  MPI_Comm_free(&inter);
  MPI_Comm_free(&side);
}

/* Each rank is alone, so that the 5 GiB are never touched. */
static void huge_broadcast(void) {
  MPI_Datatype mebibyte;
  void* data =
      mmap(NULL, 5ULL << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(data != MAP_FAILED);
  MPI_Type_contiguous(1 << 20, MPI_BYTE, &mebibyte);
  MPI_Type_commit(&mebibyte);
  MPI_Bcast(data, 5 << 10, mebibyte, 0, MPI_COMM_SELF);
  MPI_Type_free(&mebibyte);
}

static void neighbours(void) {
  const int periodic = 0, twos[2] = {2, 2}, offsets[2] = {0, 2}, next = (rank + 1) % 4,
            before = (rank + 3) % 4;
  const MPI_Aint bytes[2] = {0, 8};
  const MPI_Datatype types[2] = {MPI_INT, MPI_INT};
  const int ends[4] = {3, 4, 5, 6}, edges[6] = {1, 2, 3, 0, 0, 0};
  int out[9] = {rank}, in[9] = {-1};
  MPI_Comm line, star, ring;
  MPI_Request request;
  MPI_Cart_create(WORLD, 1, &ranks, &periodic, 0, &line);
  MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, line);
  CHECK(in[0] == rank - 1);
  MPI_Neighbor_allgatherv(out, 2, MPI_INT, in, twos, offsets, MPI_INT, line);
  MPI_Neighbor_alltoallw(out, twos, bytes, types, in, twos, bytes, types, line);
  MPI_Graph_create(WORLD, 4, ends, edges, 0, &star);
  MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, star);
  MPI_Dist_graph_create_adjacent(WORLD, 1, &before, twos, 1, &next, twos, MPI_INFO_NULL, 0, &ring);
  MPI_Ineighbor_alltoallv(out, &kCounts[rank], offsets, MPI_INT, in, &kCounts[before], offsets, MPI_INT, ring,
                          &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(in[0] == before);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  find_place();
  CASE(in_place);
  CASE(garbage_off_the_root);
  CASE(walls);
  CASE(wildcards);
  CASE(matched_probes);
  CASE(intercommunicator);
  CASE(huge_broadcast);
  CASE(neighbours);
  return finish();
}
