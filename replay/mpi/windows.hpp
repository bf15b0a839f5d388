// Displacements are not recorded, so every access goes to the start of its target's memory. That holds
// zeros and gets only zeros, so accesses that conflict do no harm.
#pragma once

#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

struct LiveWindow {
  MPI_Win handle = MPI_WIN_NULL;
  Buffers::Loan memory;
  std::vector<MPI_Aint> starts;  ///< By rank, if it is dynamic.
};

struct Windows {
  LiveWindow& at(std::int64_t id) {
    const auto found = live.find(id);
    if (found == live.end()) throw Error{"the trace uses a window that it never made"};
    return found->second;
  }

  std::map<std::int64_t, LiveWindow> live;
  /// By window: the largest access that any rank makes to this one.
  std::map<std::int64_t, std::int64_t> needed;
  std::map<std::int64_t, MPI_Group> groups;
  bool all_ranks_share_memory = false;
  // For all accesses.
  char* outgoing = nullptr;
  char* incoming = nullptr;
  // Of this rank alone, for calls whose window is not recorded.
  MPI_Win locked = MPI_WIN_NULL;
  MPI_Win exposed = MPI_WIN_NULL;  ///< To an origin that never comes, so tests fail.
};

/// Collective.
bool shares_memory(MPI_Comm comm);

}  // namespace tracefold::replay
