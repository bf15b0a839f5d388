// Predicts the next of a sequence of numbers, such as the deltas of one context.
#pragma once

#include <algorithm>
#include <array>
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

template <std::size_t Size>
constexpr std::array<std::uint8_t, Size> tabulate(auto function) {
  std::array<std::uint8_t, Size> values{};
  for (std::size_t i = 0; i < Size; ++i) values[i] = static_cast<std::uint8_t>(function(static_cast<int>(i)));
  return values;
}

/// Something that a series may rise and fall with, in 2^-16 octaves.
using Hint = std::int32_t;

struct Series {
  Level centre = 0;
  Level spread = 0;
  std::int32_t weight = 0;     ///< Of the hint, in 2^-16.
  std::uint8_t seen = 0;       ///< Stops at kMature.
  std::uint8_t precision = 0;  ///< An octave is cut into 2^precision buckets.
  std::uint8_t width = 0;      ///< The spread in buckets, as a logarithm below kWidths.
  bool has_table = false;
  SymbolTable table;

  static constexpr std::uint8_t kMature = 16;
  static constexpr std::uint8_t kWidths = 10;

  void start_at(std::uint64_t number, Level first_spread = 3 * kOctave / 4, std::uint8_t as_if_seen = 1) {
    centre = level_of(number);
    spread = first_spread;
    seen = as_if_seen;
    has_table = false;
    choose_buckets();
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
    choose_buckets();
    return surprise;
  }

 private:
  void follow(Level error, unsigned rate) {
    centre += error >> rate;
    spread += (std::abs(error) - spread) >> rate;
  }

  /// Makes the spread two to four buckets, unless a bucket would be less than 1 or more than half an octave.
  /// Done ahead, since the next number cannot be read before it is.
  void choose_buckets() {
    // Look-ups, since the compiler turns these limits into branches that are hard to predict.
    static constexpr auto kPrecisionOf =
        tabulate<64>([](int octave) { return 33 - std::clamp(octave, 2, 32); });
    static constexpr auto kWidthOf =
        tabulate<192>([](int halves) { return std::clamp(halves - 60, 0, kWidths - 1); });
    const auto half_octaves =
        static_cast<unsigned>(level_of(static_cast<std::uint64_t>(spread)) >> (kLevelBits - 1));
    precision = kPrecisionOf[half_octaves / 2];
    width = kWidthOf[half_octaves +
                     2 * std::min<unsigned>(precision, static_cast<unsigned>(centre >> kLevelBits))];
  }
};

}  // namespace tracefold::timestamps
