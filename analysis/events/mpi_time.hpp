// What counts as time in MPI: its calls, and the POSIX and stdio calls that the library makes inside them.
#pragma once

#include "model/call_tree.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// For those who follow a stack.
inline bool is_mpi_time(const Region& region, bool caller_is_mpi_time) {
  return region.paradigm == Paradigm::Mpi || (region.paradigm == Paradigm::Io && caller_is_mpi_time);
}

/// The MPI call that a path's own time belongs to, which may be the path itself; or else the top.
inline PathId mpi_call_of(const Definitions& definitions, const CallTree& tree, PathId path) {
  for (; path != CallTree::kTop; path = tree[path].parent) {
    const Paradigm paradigm = definitions.regions[tree[path].region].paradigm;
    if (paradigm != Paradigm::Io) return paradigm == Paradigm::Mpi ? path : CallTree::kTop;
  }
  return CallTree::kTop;
}

inline bool is_mpi_time(const Definitions& definitions, const CallTree& tree, PathId path) {
  return mpi_call_of(definitions, tree, path) != CallTree::kTop;
}

}  // namespace tracefold
