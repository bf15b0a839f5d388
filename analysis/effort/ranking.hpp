// The last steps in making an Effort, which are the same with timestamps and without.
#pragma once

#include "analysis/effort/effort.hpp"

namespace tracefold::effort {

Nanoseconds sum_of(std::span<const Nanoseconds> times);

/// For the region in that place, by falling total.
bool deserves_a_line(std::size_t place, Nanoseconds total, Nanoseconds all);

/// An empty region that fits the effort's ranges and ranks.
Effort::Region blank_region(const Effort& effort);

/// Fills in each region's total, and `whole`. Sorts the phases.
void sum_up(Effort& effort);

}  // namespace tracefold::effort
