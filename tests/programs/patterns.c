// Regular ways to communicate, for any square number of ranks: patterns NAME STEPS
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMostRanks = 1024, kBlock = 64 };
static int rank, ranks, side, steps;
static double out[kMostRanks * kBlock], in[kMostRanks * kBlock];
static MPI_Request requests[2 * kMostRanks];

static void swap(int to, int from, int tag, MPI_Comm comm) {
  MPI_Sendrecv(out, kBlock, MPI_DOUBLE, to, tag, in, kBlock, MPI_DOUBLE, from, tag, comm, MPI_STATUS_IGNORE);
}

static void ring(void) {
  for (int step = 0; step < steps; ++step) {
    swap((rank + 1) % ranks, (rank + ranks - 1) % ranks, step, MPI_COMM_WORLD);
    if (step % 20 == 19) MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Bcast(out, 1 + step, MPI_BYTE, step % 2, MPI_COMM_WORLD);
    if (step % 100 == 99) MPI_Barrier(MPI_COMM_WORLD);
  }
}

// At a wall, the neighbour is MPI_PROC_NULL, and the calls are either made all the same or left out.
static void halo(int axes, int has_walls, int skips_walls) {
  int sizes[3] = {0, 0, 0};
  int periodic[3] = {!has_walls, !has_walls, !has_walls};
  int neighbours[6];
  MPI_Comm grid;
  MPI_Dims_create(ranks, axes, sizes);
  MPI_Cart_create(MPI_COMM_WORLD, axes, sizes, periodic, 0, &grid);
  for (int face = 0; face < 2 * axes; face += 2)
    MPI_Cart_shift(grid, face / 2, 1, &neighbours[face], &neighbours[face + 1]);
  for (int step = 0; step < steps; ++step) {
    int open = 0;
    for (int face = 0; face < 2 * axes; ++face) {
      if (skips_walls && neighbours[face] == MPI_PROC_NULL) continue;
      const int count = kBlock >> face / 2;
      MPI_Irecv(&in[(size_t)face * kBlock], count, MPI_DOUBLE, neighbours[face], face ^ 1, grid,
                &requests[open++]);
      MPI_Isend(out, count, MPI_DOUBLE, neighbours[face], face, grid, &requests[open++]);
    }
    MPI_Waitall(open, requests, MPI_STATUSES_IGNORE);
    if (step % 10 == 0) MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_MAX, grid);
  }
  MPI_Comm_free(&grid);
}

static void halo2(void) { halo(2, 0, 0); }
static void halo3(void) { halo(3, 0, 0); }
static void walls2(void) { halo(2, 1, 0); }
static void walls3(void) { halo(3, 1, 0); }
static void skipping2(void) { halo(2, 1, 1); }
static void skipping3(void) { halo(3, 1, 1); }

static void butterfly(void) {
  for (int step = 0; step < steps; ++step) {
    for (int bit = 1; bit < ranks; bit *= 2) {
      if ((rank ^ bit) < ranks) swap(rank ^ bit, rank ^ bit, 0, MPI_COMM_WORLD);
    }
  }
}

static void transpose(void) {
  const int mirror = rank % side * side + rank / side;
  for (int step = 0; step < steps; ++step) swap(mirror, mirror, 0, MPI_COMM_WORLD);
}

static void pairwise(void) {
  for (int step = 0; step < steps; ++step) {
    for (int shift = 1; shift < ranks; ++shift)
      swap((rank + shift) % ranks, (rank + ranks - shift) % ranks, shift, MPI_COMM_WORLD);
  }
}

static void everyone(void) {
  for (int step = 0; step < steps; ++step) {
    int open = 0;
    for (int peer = 0; peer < ranks; ++peer) {
      if (peer == rank) continue;
      MPI_Irecv(&in[peer], 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[open++]);
      MPI_Isend(out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[open++]);
    }
    MPI_Waitall(open, requests, MPI_STATUSES_IGNORE);
  }
}

static void rows_and_columns(void) {
  MPI_Comm row, column;
  MPI_Comm_split(MPI_COMM_WORLD, rank / side, rank, &row);
  MPI_Comm_split(MPI_COMM_WORLD, rank % side, rank, &column);
  for (int step = 0; step < steps; ++step) {
    MPI_Bcast(out, kBlock, MPI_DOUBLE, step % side, row);
    MPI_Allreduce(out, in, kBlock, MPI_DOUBLE, MPI_SUM, column);
    swap((rank + 1) % side, (rank + side - 1) % side, 0, row);
  }
  MPI_Comm_free(&row);
  MPI_Comm_free(&column);
}

static void lifetimes(void) {
  for (int step = 0; step < steps; ++step) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    swap((rank + 1) % ranks, (rank + ranks - 1) % ranks, 0, copy);
    MPI_Comm_free(&copy);
  }
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } patterns[] = {{"ring", ring},           {"halo2", halo2},         {"halo3", halo3},
                  {"walls2", walls2},       {"walls3", walls3},       {"skipping2", skipping2},
                  {"skipping3", skipping3}, {"butterfly", butterfly}, {"transpose", transpose},
                  {"pairwise", pairwise},   {"everyone", everyone},   {"rows", rows_and_columns},
                  {"lifetimes", lifetimes}};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  while (side * side < ranks) ++side;
  int found = 0;
  for (size_t i = 0; argc == 3 && ranks <= kMostRanks && i < sizeof patterns / sizeof *patterns; ++i) {
    if (strcmp(argv[1], patterns[i].name) != 0) continue;
    steps = (int)strtol(argv[2], NULL, 10);
    patterns[i].run();
    found = 1;
  }
  if (!found && rank == 0) fprintf(stderr, "usage: patterns NAME STEPS\n");
  MPI_Finalize();
  return found ? 0 : 2;
}
