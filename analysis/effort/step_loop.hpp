// Picks the loop of a folded trace whose passes are the program's steps.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/effort/call_kinds.hpp"
#include "analysis/effort/region_key.hpp"
#include "compression/flow_counts.hpp"

namespace tracefold::effort {

constexpr std::uint64_t call_key(RegionId region, SiteId site) { return std::uint64_t{site} << 32U | region; }

/// A loop, in terms that can be followed in the events. A pass begins with the first of a row of calls from
/// `inner`, or with each call of the head if there are none. It is over before the next pass, or before a
/// call that is not of `body`.
struct StepLoop {
  std::vector<RegionId> path;  ///< The call path that it is in, from the program on.
  LoopName name;
  std::vector<std::uint64_t> body;   ///< Call keys.
  std::vector<std::uint64_t> inner;  ///< Those of a loop inside it that has the same head.
  std::uint64_t passes = 0;
};

/// Which nodes are neither MPI calls or markers, nor inside one.
std::vector<bool> work_nodes(const FoldedTrace& trace, const CallKinds& kinds);

/// One location's way through a trace.
struct Flow {
  const FoldedTrace& trace;
  std::uint32_t location;
  FlowCounts counts;
  /// The location's nanoseconds on an edge that it takes so many times.
  std::function<double(const Edge&, std::uint64_t visits)> time_on;
};

/// With a `model` from another rank, takes a loop that goes in step with that one if there is any.
std::optional<StepLoop> find_step_loop(const Flow& flow, const Definitions& definitions,
                                       const CallKinds& kinds, const StepLoop* model);

}  // namespace tracefold::effort
