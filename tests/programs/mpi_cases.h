/* What the programs with one case for each test share. */
#pragma once

#include <mpi.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD

static int rank, ranks;

static inline void find_place(void) {
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
}

static inline int finish(void) {
  MPI_Finalize();
  if (rank == 0) puts("ok");
  return 0;
}
