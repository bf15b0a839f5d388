// What the adapters know about the code in this process, and the runtime cannot find out itself.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/record.hpp"

namespace tracefold {

struct LoadedCode {
  std::vector<std::uint64_t> instrumented;  ///< The load bias of each module that has hooks.
  bool has_mpi = false;
  bool calls_view = false;
};

struct CodeFinder {
  /// Rises with every library that is loaded.
  unsigned long long (*count_of_loads)() = nullptr;
  LoadedCode (*look)() = nullptr;
  std::vector<const LibraryCall*> library_calls;
};

}  // namespace tracefold
