#pragma once

#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

/// In the order of a neighbourhood collective's blocks.
struct Neighbours {
  std::vector<int> in;
  std::vector<int> out;
  /// Whether the library may pair the blocks of a repeated neighbour otherwise than the recorded one did.
  bool may_swap_blocks = false;
  bool operator==(const Neighbours&) const = default;
};

/// Null if the communicator has no topology. Valid until forget_neighbours().
const Neighbours* neighbours_in(Stage& stage, std::int64_t comm);
void forget_neighbours(Stage& stage, std::int64_t comm);

}  // namespace tracefold::replay
