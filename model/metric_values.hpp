// Work on the values of real counters and on the samples of gauges.
#pragma once

#include "model/definitions.hpp"

namespace tracefold {

/// The bits of the double that so many parts of a real counter make.
std::uint64_t real_bits_of(std::int64_t parts);
/// The reverse. Throws if no counter can have that value.
std::int64_t parts_in(std::uint64_t real_bits);

/// Takes the figures of `later`, which is of the same process, and adds its samples to those so far.
void go_on_with(Metrics& metrics, Metrics later);

/// With times on rank 0's clock, on which `from` and `to` are too.
std::vector<Gauge::Sample> samples_between(const Definitions& definitions, const Gauge::Series& series,
                                           Nanoseconds from, Nanoseconds to);

}  // namespace tracefold
