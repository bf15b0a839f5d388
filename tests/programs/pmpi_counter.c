/* A PMPI tool that shares nothing with Tracefold. Preloaded, it writes $PMPI_COUNTS.RANK with a line for each
 * function: calls, bytes, and a digest of the peers, tags, roots and communicator shapes, in call order. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct tally {
  const char* name;
  unsigned long long calls, bytes, digest;
};
static struct tally tallies[200];

static struct tally* tally_for(const char* name) {
  struct tally* tally = tallies;
  while (tally->name != NULL && strcmp(tally->name, name) != 0) ++tally;
  tally->name = name;
  return tally;
}

static long long size_of(long long count, MPI_Datatype type) {
  int size = 0;
  if (count > 0) PMPI_Type_size(type, &size);
  return count * size;
}

static int rank_in(MPI_Comm comm) {
  int rank = 0;
  PMPI_Comm_rank(comm, &rank);
  return rank;
}

static int is_inter(MPI_Comm comm) {
  int inter = 0;
  PMPI_Comm_test_inter(comm, &inter);
  return inter;
}

static int peers_in(MPI_Comm comm) {
  int size = 0;
  (is_inter(comm) ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &size);
  return size;
}

static int is_root(int root, MPI_Comm comm) { return root == (is_inter(comm) ? MPI_ROOT : rank_in(comm)); }

static long long sum_of(const int* counts, const MPI_Datatype* types, int types_step, MPI_Comm comm) {
  long long sum = 0;
  for (int i = peers_in(comm) - 1; i >= 0; --i, types += types_step) sum += size_of(*counts++, *types);
  return sum;
}

/* The libraries have different numbers for these. */
static int portable(int rank) { return rank == MPI_PROC_NULL ? -1 : (rank == MPI_ROOT ? -2 : rank); }

static unsigned long long where(int peer, int tag, MPI_Comm comm) {
  return (((portable(peer) + 3ULL) * 1009 + tag) * 1009 + rank_in(comm)) * 1009 + peers_in(comm);
}

#define COUNT(function, parameters, arguments, size, place)    \
  int MPI_##function parameters {                              \
    static struct tally* tally;                                \
    if (tally == NULL) tally = tally_for("MPI_" #function);    \
    const unsigned long long moved = size;                     \
    tally->calls += 1;                                         \
    tally->bytes += moved;                                     \
    tally->digest = tally->digest * 1000003 + (place) + moved; \
    return PMPI_##function arguments;                          \
  }
#define CALLS(function, parameters, arguments) COUNT(function, parameters, arguments, 0, 0)
#define UNPACK(...) __VA_ARGS__

typedef MPI_Datatype Type;
typedef MPI_Comm Comm;
typedef MPI_Request Request;
typedef MPI_Status Status;
typedef const void* Out;
typedef const int* Ints;

/* clang-format off */
#define SENDS(blocking, starting) \
  COUNT(blocking, (Out b, int n, Type t, int to, int tag, Comm c), (b, n, t, to, tag, c), size_of(n, t), where(to, tag, c)) \
  COUNT(starting, (Out b, int n, Type t, int to, int tag, Comm c, Request *r), (b, n, t, to, tag, c, r), size_of(n, t), where(to, tag, c)) \
  COUNT(blocking##_init, (Out b, int n, Type t, int to, int tag, Comm c, Request *r), (b, n, t, to, tag, c, r), size_of(n, t), where(to, tag, c))
SENDS(Send, Isend)
SENDS(Bsend, Ibsend)
SENDS(Rsend, Irsend)
SENDS(Ssend, Issend)

/* A replay resolves wildcards, so a receive's source and tag are not compared; its sender's are. */
COUNT(Recv, (void *b, int n, Type t, int from, int tag, Comm c, Status *s), (b, n, t, from, tag, c, s), size_of(n, t), where(0, 0, c))
COUNT(Irecv, (void *b, int n, Type t, int from, int tag, Comm c, Request *r), (b, n, t, from, tag, c, r), size_of(n, t), 0)
COUNT(Recv_init, (void *b, int n, Type t, int from, int tag, Comm c, Request *r), (b, n, t, from, tag, c, r), size_of(n, t), where(0, 0, c))
COUNT(Mrecv, (void *b, int n, Type t, MPI_Message *m, Status *s), (b, n, t, m, s), size_of(n, t), 0)
COUNT(Imrecv, (void *b, int n, Type t, MPI_Message *m, Request *r), (b, n, t, m, r), size_of(n, t), 0)
COUNT(Sendrecv, (Out b, int n, Type t, int to, int tag, void *in, int m, Type u, int from, int tag2, Comm c, Status *s),
      (b, n, t, to, tag, in, m, u, from, tag2, c, s), size_of(n, t) + size_of(m, u), where(to, tag, c))
COUNT(Sendrecv_replace, (void *b, int n, Type t, int to, int tag, int from, int tag2, Comm c, Status *s),
      (b, n, t, to, tag, from, tag2, c, s), size_of(n, t), where(to, tag, c))

#define COLLECTIVE(blocking, starting, parameters, arguments, size, root) \
  COUNT(blocking, (UNPACK parameters, Comm c), (UNPACK arguments, c), size, where(root, 0, c)) \
  COUNT(starting, (UNPACK parameters, Comm c, Request *r), (UNPACK arguments, c, r), size, where(root, 0, c))
#define BLOCKS (Out b, int n, Type t, void *in, int m, Type u), (b, n, t, in, m, u)
#define ROOTED_BLOCKS (Out b, int n, Type t, void *in, int m, Type u, int root), (b, n, t, in, m, u, root)
#define REDUCTION (Out b, void *in, int n, Type t, MPI_Op o), (b, in, n, t, o)
#define EXPANDED(...) COLLECTIVE(__VA_ARGS__)
#define OWN(buffer, count, type) ((buffer) == MPI_IN_PLACE ? 0 : size_of(count, type))
#define IF_ROOT(size) (is_root(root, c) ? (size) : 0)
#define IF_LEAF(size) (root >= 0 ? (size) : 0)
COUNT(Barrier, (Comm c), (c), 0, where(0, 0, c))
COUNT(Ibarrier, (Comm c, Request *r), (c, r), 0, where(0, 0, c))
COLLECTIVE(Bcast, Ibcast, (void *b, int n, Type t, int root), (b, n, t, root), root == MPI_PROC_NULL ? 0 : size_of(n, t), root)
COLLECTIVE(Reduce, Ireduce, (Out b, void *in, int n, Type t, MPI_Op o, int root), (b, in, n, t, o, root), root == MPI_PROC_NULL ? 0 : size_of(n, t), root)
EXPANDED(Gather, Igather, ROOTED_BLOCKS, IF_LEAF(OWN(b, n, t)) + IF_ROOT(size_of(m, u)), root)
EXPANDED(Scatter, Iscatter, ROOTED_BLOCKS, IF_LEAF(OWN(in, m, u)) + IF_ROOT(size_of(n, t)), root)
EXPANDED(Allgather, Iallgather, BLOCKS, OWN(b, n, t) + size_of(m, u), 0)
EXPANDED(Alltoall, Ialltoall, BLOCKS, OWN(b, n, t) + size_of(m, u), 0)
EXPANDED(Allreduce, Iallreduce, REDUCTION, size_of(n, t), b == MPI_IN_PLACE)
EXPANDED(Scan, Iscan, REDUCTION, size_of(n, t), b == MPI_IN_PLACE)
EXPANDED(Exscan, Iexscan, REDUCTION, size_of(n, t), b == MPI_IN_PLACE)
EXPANDED(Reduce_scatter_block, Ireduce_scatter_block, REDUCTION, size_of(n, t), b == MPI_IN_PLACE)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, (Out b, void *in, Ints n, Type t, MPI_Op o), (b, in, n, t, o), sum_of(n, &t, 0, c), b == MPI_IN_PLACE)
COLLECTIVE(Gatherv, Igatherv, (Out b, int n, Type t, void *in, Ints m, Ints at, Type u, int root), (b, n, t, in, m, at, u, root),
           IF_LEAF(OWN(b, n, t)) + IF_ROOT(sum_of(m, &u, 0, c)), root)
COLLECTIVE(Scatterv, Iscatterv, (Out b, Ints n, Ints at, Type t, void *in, int m, Type u, int root), (b, n, at, t, in, m, u, root),
           IF_LEAF(OWN(in, m, u)) + IF_ROOT(sum_of(n, &t, 0, c)), root)
COLLECTIVE(Allgatherv, Iallgatherv, (Out b, int n, Type t, void *in, Ints m, Ints at, Type u), (b, n, t, in, m, at, u), OWN(b, n, t) + sum_of(m, &u, 0, c), 0)
COLLECTIVE(Alltoallv, Ialltoallv, (Out b, Ints n, Ints from, Type t, void *in, Ints m, Ints at, Type u), (b, n, from, t, in, m, at, u),
           (b == MPI_IN_PLACE ? 0 : sum_of(n, &t, 0, c)) + sum_of(m, &u, 0, c), 0)
COLLECTIVE(Alltoallw, Ialltoallw, (Out b, Ints n, Ints from, const Type *t, void *in, Ints m, Ints at, const Type *u), (b, n, from, t, in, m, at, u),
           (b == MPI_IN_PLACE ? 0 : sum_of(n, t, 1, c)) + sum_of(m, u, 1, c), 0)

CALLS(Wait, (Request *r, Status *s), (r, s))
CALLS(Waitall, (int n, Request *r, Status *s), (n, r, s))
CALLS(Waitany, (int n, Request *r, int *i, Status *s), (n, r, i, s))
CALLS(Waitsome, (int n, Request *r, int *done, int *i, Status *s), (n, r, done, i, s))
CALLS(Test, (Request *r, int *f, Status *s), (r, f, s))
CALLS(Testall, (int n, Request *r, int *f, Status *s), (n, r, f, s))
CALLS(Testany, (int n, Request *r, int *i, int *f, Status *s), (n, r, i, f, s))
CALLS(Testsome, (int n, Request *r, int *done, int *i, Status *s), (n, r, done, i, s))
CALLS(Start, (Request *r), (r))
COUNT(Startall, (int n, Request *r), (n, r), 0, n)
CALLS(Cancel, (Request *r), (r))
CALLS(Request_free, (Request *r), (r))
CALLS(Probe, (int from, int tag, Comm c, Status *s), (from, tag, c, s))
CALLS(Iprobe, (int from, int tag, Comm c, int *f, Status *s), (from, tag, c, f, s))
CALLS(Mprobe, (int from, int tag, Comm c, MPI_Message *m, Status *s), (from, tag, c, m, s))
CALLS(Improbe, (int from, int tag, Comm c, int *f, MPI_Message *m, Status *s), (from, tag, c, f, m, s))
CALLS(Get_count, (const Status *s, Type t, int *n), (s, t, n))

COUNT(Comm_dup, (Comm c, Comm *made), (c, made), 0, where(0, 0, c))
COUNT(Comm_idup, (Comm c, Comm *made, Request *r), (c, made, r), 0, where(0, 0, c))
COUNT(Comm_split, (Comm c, int colour, int key, Comm *made), (c, colour, key, made), 0, where(0, colour == MPI_UNDEFINED, c))
COUNT(Comm_split_type, (Comm c, int type, int key, MPI_Info i, Comm *made), (c, type, key, i, made), 0, where(0, 0, c))
COUNT(Comm_create, (Comm c, MPI_Group g, Comm *made), (c, g, made), 0, where(0, 0, c))
COUNT(Comm_create_group, (Comm c, MPI_Group g, int tag, Comm *made), (c, g, tag, made), 0, where(0, 0, c))
COUNT(Cart_create, (Comm c, int n, Ints sizes, Ints wraps, int reorder, Comm *made), (c, n, sizes, wraps, reorder, made), 0, where(sizes[0], wraps[0], c))
COUNT(Cart_sub, (Comm c, Ints remains, Comm *made), (c, remains, made), 0, where(0, remains[0], c))
COUNT(Intercomm_create, (Comm c, int leader, Comm bridge, int other, int tag, Comm *made), (c, leader, bridge, other, tag, made), 0, where(0, 0, c))
COUNT(Intercomm_merge, (Comm c, int high, Comm *made), (c, high, made), 0, where(0, 0, c))
COUNT(Comm_free, (Comm *c), (c), 0, where(0, 0, *c))
CALLS(Comm_rank, (Comm c, int *rank), (c, rank))
CALLS(Comm_size, (Comm c, int *size), (c, size))
CALLS(Cart_shift, (Comm c, int axis, int step, int *from, int *to), (c, axis, step, from, to))
CALLS(Type_commit, (Type *t), (t))
CALLS(Type_free, (Type *t), (t))
CALLS(Op_create, (MPI_User_function *f, int commutes, MPI_Op *o), (f, commutes, o))
/* clang-format on */

int MPI_Finalize(void) {
  char path[4096];
  snprintf(path, sizeof path, "%s.%d", getenv("PMPI_COUNTS"), rank_in(MPI_COMM_WORLD));
  FILE* file = fopen(path, "w");
  if (file == NULL) abort();
  for (const struct tally* tally = tallies; tally->name != NULL; ++tally) {
    fprintf(file, "%s %llu %llu %llu\n", tally->name, tally->calls, tally->bytes, tally->digest);
  }
  fclose(file);
  return PMPI_Finalize();
}
