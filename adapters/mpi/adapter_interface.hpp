// Between the MPI entry points, which know no MPI library, and the adapter that was built for one.
#pragma once

#include "runtime/mpi_host.hpp"

namespace tracefold::mpi {

/// Returns the wrapper that records call number `index` around `real`, or null if the adapter has none.
using AdapterEntry = void*(MpiHost& host, int index, void* real);

inline constexpr const char* kAdapterEntry = "tracefold_mpi_adapter";

}  // namespace tracefold::mpi
