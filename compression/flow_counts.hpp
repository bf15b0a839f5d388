// How often the edges of a folded trace were taken, found without expanding it.
#pragma once

#include <cstdint>
#include <vector>

#include "compression/folded_trace.hpp"

namespace tracefold {

/// How often one location followed each edge: indexed by node, step and edge.
using NodeFlow = std::vector<std::vector<std::uint64_t>>;
using FlowCounts = std::vector<NodeFlow>;

/// Throws unless the patterns make one whole way through the graph.
FlowCounts flow_counts(const FoldedTrace& trace, std::uint32_t location);

/// Throws unless that way has as many events as the member says.
void check_event_count(const FoldedTrace& trace, std::uint32_t location);

/// The members of a trace, as positions in its list, grouped so that each group has the same counts.
std::vector<std::vector<std::uint32_t>> flow_classes(const FoldedTrace& trace);

}  // namespace tracefold
