// What the MPI library of this replayer has.
#pragma once

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

// TRACEFOLD_PERSISTENT is the library's name for a persistent collective, if it has them.
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define TRACEFOLD_PERSISTENT(name) MPI_##name##_init
#elif defined(OMPI_HAVE_MPI_EXT_PCOLLREQ)
#define TRACEFOLD_PERSISTENT(name) MPIX_##name##_init
#endif
