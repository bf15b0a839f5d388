/* Every collective on 4 ranks: blocking, then non-blocking, each first plainly and then in place.
 * With an argument, they are persistent instead.
 * Arguments that the standard says are ignored are null. Rank r's own block is r + 1 ints; the root is 1. */
#include "check.h"
#include "persistent_collectives.h"

enum { RANKS = 4, ROOT = 1 };
static int rank, persists;
static int out[64], in[64];
static const int counts[RANKS] = {1, 2, 3, 4}, offsets[RANKS] = {0, 1, 3, 6};

#define EITHER(blocking, starting, ...)                  \
  do {                                                   \
    MPI_Request request;                                 \
    if (blocks) {                                        \
      MPI_##blocking(__VA_ARGS__, MPI_COMM_WORLD);       \
    } else if (persists) {                               \
      PERSISTENT(blocking, __VA_ARGS__, MPI_COMM_WORLD); \
    } else {                                             \
      starting(__VA_ARGS__, MPI_COMM_WORLD, &request);   \
      MPI_Wait(&request, MPI_STATUS_IGNORE);             \
    }                                                    \
  } while (0)

static void rooted(int blocks, int in_place) {
  const int is_root = rank == ROOT;
  const int stays = is_root && in_place;
  const void* source = stays ? MPI_IN_PLACE : out;
  void* target = stays ? MPI_IN_PLACE : in;
  MPI_Datatype own = stays ? MPI_DATATYPE_NULL : MPI_INT;
  MPI_Datatype roots = is_root ? MPI_INT : MPI_DATATYPE_NULL;
  const int* root_counts = is_root ? counts : NULL;
  const int* root_offsets = is_root ? offsets : NULL;
  EITHER(Bcast, MPI_Ibcast, in, 5, MPI_INT, ROOT);
  EITHER(Reduce, MPI_Ireduce, source, in, 5, MPI_INT, MPI_SUM, ROOT);
  EITHER(Gather, MPI_Igather, source, 5, own, in, 5, roots, ROOT);
  EITHER(Scatter, MPI_Iscatter, out, 5, roots, target, 5, own, ROOT);
  EITHER(Gatherv, MPI_Igatherv, source, rank + 1, own, in, root_counts, root_offsets, roots, ROOT);
  EITHER(Scatterv, MPI_Iscatterv, out, root_counts, root_offsets, roots, target, rank + 1, own, ROOT);
  CHECK(stays || in[0] == ROOT);
}

static void unrooted(int blocks, int in_place) {
  const void* source = in_place ? MPI_IN_PLACE : out;
  MPI_Datatype own = in_place ? MPI_DATATYPE_NULL : MPI_INT;
  int pair[RANKS], wide_pair[RANKS], at[RANKS], byte_at[RANKS];
  MPI_Datatype types[RANKS];
  for (int i = 0; i < RANKS; ++i) {
    pair[i] = rank + i;
    at[i] = 8 * i;
    byte_at[i] = 64 * i;
    /* MPICH 4.0 fails on an in-place MPI_Ialltoallw whose types differ. */
    const int as_ints = (rank + i) % 2 == 0 || (in_place && !blocks);
    types[i] = as_ints ? MPI_INT : MPI_DOUBLE;
    wide_pair[i] = pair[i] * (as_ints && (rank + i) % 2 == 1 ? 2 : 1);
  }
  in[0] = rank;
  EITHER(Allreduce, MPI_Iallreduce, source, in, 5, MPI_INT, MPI_SUM);
  CHECK(in[0] == 6);
  EITHER(Allgather, MPI_Iallgather, source, 5, own, in, 5, MPI_INT);
  EITHER(Alltoall, MPI_Ialltoall, source, 5, own, in, 5, MPI_INT);
  EITHER(Allgatherv, MPI_Iallgatherv, source, rank + 1, own, in, counts, offsets, MPI_INT);
  EITHER(Alltoallv, MPI_Ialltoallv, source, in_place ? NULL : pair, in_place ? NULL : at, own, in, pair, at,
         MPI_INT);
  EITHER(Alltoallw, MPI_Ialltoallw, source, in_place ? NULL : wide_pair, in_place ? NULL : byte_at,
         in_place ? NULL : types, in, wide_pair, byte_at, types);
  EITHER(Reduce_scatter, MPI_Ireduce_scatter, source, in, counts, MPI_INT, MPI_MAX);
  EITHER(Reduce_scatter_block, MPI_Ireduce_scatter_block, source, in, 5, MPI_INT, MPI_MAX);
  EITHER(Scan, MPI_Iscan, source, in, 5, MPI_INT, MPI_MAX);
  EITHER(Exscan, MPI_Iexscan, source, in, 5, MPI_INT, MPI_MAX);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < 64; ++i) out[i] = rank;
  persists = argc > 1;
  for (int blocks = !persists; blocks >= 0; --blocks) {
    for (int in_place = 0; in_place <= 1; ++in_place) {
      rooted(blocks, in_place);
      unrooted(blocks, in_place);
    }
  }
  if (persists) PERSISTENT(Barrier, MPI_COMM_WORLD);
  MPI_Request request;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Finalize();
  if (rank == 0) puts("ok");
  return 0;
}
