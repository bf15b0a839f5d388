// How an OnlineHistogram keeps a delta in 16 bits: as a floating-point number, exact up to 4,095.
#pragma once

#include <algorithm>
#include <bit>

#include "compression/histogram.hpp"

namespace tracefold::sampled {

/// Longer deltas are never left out of the cells.
inline constexpr Nanoseconds kLongestUsual = 2000;
inline constexpr unsigned kSampleDigits = 11;

constexpr std::uint16_t sample_of(Nanoseconds delta) {
  const std::uint64_t shift = std::bit_width(delta >> (kSampleDigits + 1));
  return static_cast<std::uint16_t>(
      std::min<std::uint64_t>((shift << kSampleDigits) + (delta >> shift), UINT16_MAX));
}

constexpr Nanoseconds delta_of(std::uint64_t sample) {
  const std::uint64_t shift = std::max<std::uint64_t>(sample >> kSampleDigits, 1) - 1;
  return (sample - (shift << kSampleDigits)) << shift;
}

}  // namespace tracefold::sampled
