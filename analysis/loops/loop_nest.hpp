// Lays a node's flow graph out as nested loops, in the order of execution.
#pragma once

#include <vector>

#include "compression/flow_counts.hpp"

namespace tracefold {

/// A step, or the head of a loop that holds the deeper lines after it.
struct NestLine {
  std::uint32_t depth = 0;
  std::uint32_t step = 0;   ///< 0 for a loop.
  std::uint64_t count = 0;  ///< A step's visits, or a loop's passes over all its entries.
  std::uint64_t entries =
      0;  ///< How often the loop was entered; for a step, the passes of the loop around it.
  std::uint64_t period = 0;  ///< For a step that is visited at even intervals: the passes between two visits.
};

/// `flow` holds one location's counts for `node`.
std::vector<NestLine> loop_nest(const FlowNode& node, const NodeFlow& flow, std::uint32_t location);

}  // namespace tracefold
