#pragma once

#include <cstddef>

namespace tracefold::mpi {

struct Binding {
  void* target;
  bool is_final;  ///< False if a library that is loaded later may change it.
};

/// What an entry point is to jump to: the adapter's wrapper, or else the program's own MPI function.
/// The first call finds out which MPI library is loaded, and loads its adapter.
Binding bind_call(std::size_t index, const void* caller) noexcept;

class Adapter;
/// Null if there is none for the library that the code at `caller` reaches.
Adapter* adapter_used_by(const void* caller) noexcept;

}  // namespace tracefold::mpi
