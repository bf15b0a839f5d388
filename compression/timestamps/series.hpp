// Predicts the next of a sequence of numbers, such as the deltas of one context.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "compression/timestamps/symbol_table.hpp"

namespace tracefold::timestamps {

/// log2(number + 1), linear between powers of two. Times scatter by factors, so predictions use levels.
using Level = std::int64_t;
inline constexpr unsigned kLevelBits = 32;
inline constexpr Level kOctave = Level{1} << kLevelBits;

/// Larger numbers are written plainly, and count as the largest in predictions.
inline constexpr unsigned kModelledBits = 49;
inline constexpr std::uint64_t kLargestModelled = (std::uint64_t{1} << kModelledBits) - 2;

/// The bits of a double are such a logarithm. The conversion is exact, and quicker than counting zeros.
constexpr Level level_of(std::uint64_t number) {
  static_assert(std::numeric_limits<double>::is_iec559);
  const auto value = static_cast<double>(static_cast<std::int64_t>(std::min(number, kLargestModelled) + 1));
  return (std::bit_cast<Level>(value) - std::bit_cast<Level>(1.0)) >> (52 - kLevelBits);
}

/// Something that a series may rise and fall with, in 2^-16 octaves.
using Hint = std::int32_t;

struct Series {
  Level centre = 0;
  Level spread = 0;
  std::int32_t weight = 0;  ///< Of the hint, in 2^-16.
  std::uint8_t seen = 0;    ///< Stops at kMature.
  bool has_table = false;
  SymbolTable table;

  static constexpr std::uint8_t kMature = 16;

  void start_at(std::uint64_t number) {
    centre = level_of(number);
    spread = 3 * kOctave / 4;
    seen = 1;
    has_table = false;
  }

  [[nodiscard]] Level predict(Hint hint) const { return centre + Level{weight} * hint; }

  /// Returns the surprise: how far `level` was above the centre.
  Hint learn(Level level, Level predicted, Hint hint) {
    constexpr Level kMostWeight = 2 << 16;
    const auto surprise = static_cast<Hint>(std::clamp(level - centre, -2 * kOctave, 2 * kOctave) >> 16U);
    // Errors are capped, so that one interruption does not throw the next predictions off.
    const Level cap = 3 * spread + 16;
    const Level error = std::clamp(level - predicted, -cap, cap);
    weight = static_cast<std::int32_t>(std::clamp(weight + (error * hint >> 34U), -kMostWeight, kMostWeight));
    if (seen < kMature) [[unlikely]] {
      // A series that repeats itself nearly exactly would take hundreds of numbers to show it.
      if (std::abs(error) < spread >> 7U) spread >>= 2U;
      follow(error, std::min(top_bit(++seen), 3U));
    } else {
      follow(error, 3);
    }
    return surprise;
  }

 private:
  void follow(Level error, unsigned rate) {
    centre += error >> rate;
    spread += (std::abs(error) - spread) >> rate;
  }
};

}  // namespace tracefold::timestamps
