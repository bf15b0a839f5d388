/* Every neighbourhood collective in every form, on every kind of topology. On 3 ranks; on 2, only the ring.
 */
#include "mpi_cases.h"
#include "persistent_collectives.h"

enum { MOST = 6, ROOM = 16 };

#define ALL_FORMS(name, ...)                           \
  do {                                                 \
    MPI_Request request;                               \
    MPI_Neighbor_##name(__VA_ARGS__, comm);            \
    MPI_Ineighbor_##name(__VA_ARGS__, comm, &request); \
    MPI_Wait(&request, MPI_STATUS_IGNORE);             \
    PERSISTENT(Neighbor_##name, __VA_ARGS__, comm);    \
  } while (0)

/* Each pair of ranks has a size of its own, so a wrong order of neighbours truncates a message. */
static void exchange(MPI_Comm comm, int sources, const int* from, int destinations, const int* to) {
  static int out[MOST * ROOM], in[MOST * ROOM];
  int own, gathered[MOST], in_counts[MOST], out_counts[MOST], offsets[MOST];
  MPI_Aint bytes[MOST];
  MPI_Datatype types[MOST];
  MPI_Comm_rank(comm, &own);
  for (int i = 0; i < MOST; ++i) {
    gathered[i] = i < sources && from[i] >= 0 ? from[i] + 1 : 0;
    in_counts[i] = i < sources && from[i] >= 0 ? 3 * from[i] + own + 1 : 0;
    out_counts[i] = i < destinations && to[i] >= 0 ? 3 * own + to[i] + 1 : 0;
    offsets[i] = i * ROOM;
    bytes[i] = offsets[i] * sizeof(int);
    types[i] = MPI_INT;
  }
  ALL_FORMS(allgather, out, 2, MPI_INT, in, 2, MPI_INT);
  ALL_FORMS(alltoall, out, ROOM, MPI_INT, in, ROOM, MPI_INT);
  ALL_FORMS(allgatherv, out, own + 1, MPI_INT, in, gathered, offsets, MPI_INT);
  ALL_FORMS(alltoallv, out, out_counts, offsets, MPI_INT, in, in_counts, offsets, MPI_INT);
  ALL_FORMS(alltoallw, out, out_counts, bytes, types, in, in_counts, bytes, types);
  MPI_Comm_free(&comm);
}

/* It has walls, and more neighbours than ranks. */
static void grid(void) {
  const int sizes[3] = {3, 1, 1}, periodic[3] = {0, 1, 1};
  int neighbours[6];
  MPI_Comm comm;
  MPI_Cart_create(WORLD, 3, sizes, periodic, 0, &comm);
  for (int axis = 0; axis < 3; ++axis)
    MPI_Cart_shift(comm, axis, 1, &neighbours[2 * axis], &neighbours[2 * axis + 1]);
  exchange(comm, 6, neighbours, 6, neighbours);
}

/* It leaves the last rank out. */
static void graph(void) {
  const int ends[2] = {1, 2}, edges[2] = {1, 0};
  MPI_Comm comm;
  MPI_Graph_create(WORLD, 2, ends, edges, 0, &comm);
  if (comm != MPI_COMM_NULL) exchange(comm, 1, &edges[rank], 1, &edges[rank]);
}

/* Each rank sends to all that are higher, and the highest come first. */
static void distributed_graphs(void) {
  const int lower[2] = {rank - 1, rank - 2}, higher[2] = {2, 1}, degree = 2 - rank;
  int from[2], to[2];
  MPI_Comm comm;
  MPI_Dist_graph_create_adjacent(WORLD, rank, lower, MPI_UNWEIGHTED, degree, higher, MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &comm);
  exchange(comm, rank, lower, degree, higher);
  MPI_Dist_graph_create(WORLD, 1, &rank, &degree, higher, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comm);
  MPI_Dist_graph_neighbors(comm, rank, from, MPI_UNWEIGHTED, degree, to, MPI_UNWEIGHTED);
  exchange(comm, rank, from, degree, to);
}

/* On a ring of 2, both neighbours are the same rank, and libraries differ in which block goes where. */
static void ring_of_two(void) {
  const int periodic = 1, ones[2] = {1, 1}, sizes[2] = {1, 2}, offsets[2] = {0, 2};
  int out[4] = {1, 1, 2, 2}, in[4], first[4];
  MPI_Comm comm;
  MPI_Cart_create(WORLD, 1, &ranks, &periodic, 0, &comm);
  MPI_Neighbor_alltoallv(out, ones, offsets, MPI_INT, first, ones, offsets, MPI_INT, comm);
  const int arriving[2] = {first[0], first[2]};
  MPI_Neighbor_alltoallv(out, sizes, offsets, MPI_INT, in, arriving, offsets, MPI_INT, comm);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  find_place();
  if (ranks == 2) {
    ring_of_two();
    return finish();
  }
  grid();
  graph();
  distributed_graphs();
  return finish();
}
