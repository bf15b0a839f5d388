// Makes what a Folder gives a part of the whole run.
#pragma once

#include <vector>

#include "compression/folded_trace.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// Says what the ids in one location's events mean in the definitions of the whole run.
struct LocationIds {
  std::uint32_t location = 0;
  std::vector<RegionId> regions;
  std::vector<SiteId> sites;
  std::vector<std::uint32_t> kept_counters;  ///< For each of the run's counters, its position here.
};

/// `counter_count` is the run's. Communicators keep the process's own numbers, which more ranks share;
/// `memberships` is indexed by those.
void adopt(FoldedTrace& trace, const LocationIds& ids, std::span<const Membership> memberships,
           std::size_t counter_count);

}  // namespace tracefold
