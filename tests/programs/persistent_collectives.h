/* PERSISTENT(Bcast, ...) makes a persistent collective under either library, runs it and frees it. */
#pragma once

#include <mpi.h>
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define INIT_OF(name) MPI_##name##_init
#else
#include <mpi-ext.h>
#define INIT_OF(name) MPIX_##name##_init
#endif

#define PERSISTENT(name, ...)                               \
  do {                                                      \
    MPI_Request persistent;                                 \
    INIT_OF(name)(__VA_ARGS__, MPI_INFO_NULL, &persistent); \
    MPI_Start(&persistent);                                 \
    MPI_Wait(&persistent, MPI_STATUS_IGNORE);               \
    MPI_Request_free(&persistent);                          \
  } while (0)
