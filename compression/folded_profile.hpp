// The totals of a folded trace by call path. The shortest and longest visits are not known.
#pragma once

#include <span>

#include "compression/folded_trace.hpp"
#include "model/definitions.hpp"
#include "model/profile.hpp"

namespace tracefold {

/// The sum over all its locations.
Profile profile_of(const FoldedTrace& trace, std::size_t counter_count);

/// Adds each member's own to `profiles`, which has an entry for each location. Visits and bytes are exact.
/// The time of a shared histogram, and the counters, are dealt out by visits, so that only their sums are.
void add_location_profiles(const FoldedTrace& trace, const Definitions& definitions,
                           std::span<Profile> profiles);

}  // namespace tracefold
