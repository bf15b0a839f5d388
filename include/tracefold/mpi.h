/* The part of Tracefold's user API that needs MPI. */
#ifndef TRACEFOLD_MPI_H
#define TRACEFOLD_MPI_H

#include <mpi.h>

#include "tracefold.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Collective. Fills `seconds`, which has room for every rank of `comm`, with each one's time in that region
 * so far: with its callees, summed over its threads, and with a visit that is still open. The region is a
 * user region, an instrumented function or an MPI call, by its name in `tracefold report`. A rank that has
 * not been there has 0. Returns MPI_SUCCESS, or an error as MPI_Allgather does. */
int tracefold_view(const char* region, MPI_Comm comm, double* seconds);

#ifdef __cplusplus
}
#endif

#endif
