#pragma once

namespace tracefold::mpi {

/// What an entry point is to jump to: the adapter's wrapper, or else the program's own MPI function.
/// The first call finds out which MPI library is loaded, and loads its adapter.
void* bind_call(int index, const char* name) noexcept;

}  // namespace tracefold::mpi
