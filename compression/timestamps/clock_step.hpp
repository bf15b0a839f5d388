// Many clocks advance in steps of several nanoseconds, so that most values of a delta never occur.
#pragma once

#include <cstdint>
#include <span>

#include "model/event.hpp"

namespace tracefold::timestamps {

/// Steps are fixed-point nanoseconds with this many bits after the point.
inline constexpr unsigned kStepBits = 24;

/// The step of which most `deltas` are multiples, give or take a nanosecond; 0 if none is worth naming.
std::uint64_t find_clock_step(std::span<const Nanoseconds> deltas);

}  // namespace tracefold::timestamps
