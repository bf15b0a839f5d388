// Decides which locations share a histogram.
#pragma once

#include <span>

#include "compression/folded_trace.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// Adds the groups of higher locations, and joins those that are too alike to matter.
void merge_timing(Variants<Histogram>& timing, Variants<Histogram> higher, RunLength length);

/// Joins the groups that say least for their bytes, until the rest take a few bytes a location. On a noisy
/// machine, every edge would otherwise list its lucky and unlucky ranks.
void thin_timing_groups(FoldedTrace& trace, std::span<const Region> regions);

}  // namespace tracefold
