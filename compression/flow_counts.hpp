// Counts and totals of a folded trace, found without expanding it.
#pragma once

#include <cstdint>
#include <vector>

#include "compression/folded_trace.hpp"
#include "model/profile.hpp"

namespace tracefold {

/// How often one location followed each edge: indexed by node, step and edge.
using NodeFlow = std::vector<std::vector<std::uint64_t>>;
using FlowCounts = std::vector<NodeFlow>;

FlowCounts flow_counts(const FoldedTrace& trace, std::uint32_t location);

/// The sum over all locations. The shortest and longest visits are not known.
Profile profile_of(const FoldedTrace& trace, std::size_t counter_count);

}  // namespace tracefold
