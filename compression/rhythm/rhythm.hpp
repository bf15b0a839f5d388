// What a file keeps about who is slow when. Histograms have each rank's time, but not how ranks' times go
// together, and that decides how long they wait for each other.
#pragma once

#include <vector>

#include "compression/rhythm/round_series.hpp"

namespace tracefold {

/// A positive ratio as a small number: 2 to the power of `steps` / 64.
struct Ratio {
  static constexpr double kStepsPerOctave = 64;
  static constexpr std::int64_t kMostSteps = 4096;
  std::int64_t steps = 0;

  static Ratio of(double ratio);
  [[nodiscard]] double value() const;
  bool operator==(const Ratio&) const = default;
};

/// A part of a whole, in 127ths.
struct Share {
  static constexpr std::uint8_t kWhole = 127;
  std::uint8_t parts = 0;

  static Share of(double share);
  [[nodiscard]] double value() const { return static_cast<double>(parts) / kWhole; }
  bool operator==(const Share&) const = default;
};

/// One series of rounds, in some twenty bytes however many ranks and rounds it has.
struct Rhythm {
  /// How long a round took.
  struct Height {
    Ratio slowest;  ///< The slowest rank's time, over the mean of that in all rounds.
    Share others;   ///< The mean of the other ranks' times, as a part of the slowest's.
    bool operator==(const Height&) const = default;
  };
  struct Bin {
    std::uint64_t rounds = 0;
    Height height;
    bool operator==(const Bin&) const = default;
  };
  struct Outlier {
    std::uint64_t round = 0;
    std::uint32_t holder = 0;  ///< The slowest location.
    Height height;
    bool operator==(const Outlier&) const = default;
  };

  static constexpr std::size_t kMostBins = 4;
  static constexpr std::size_t kMostOutliers = 8;

  std::vector<RoundKey> keys;
  /// What the sum of each round's slowest time adds to the largest total of a rank, as a part of that.
  /// It is the cost of taking turns at being slow.
  Ratio excess;
  Share slow_ranks;  ///< How many are slow in the same round.
  /// How much of the excess is left in blocks of 4, 16, 64... rounds. Past the end, none.
  std::vector<Share> lasting;
  std::vector<Bin> bins;          ///< By rising height.
  std::vector<Outlier> outliers;  ///< By round; in no bin.

  [[nodiscard]] std::uint64_t rounds() const;
  bool operator==(const Rhythm&) const = default;
};

/// Those that matter to a run of that length, the most important first.
std::vector<Rhythm> rhythms_of(std::span<const RoundSeries> series, std::uint64_t ranks, Nanoseconds run);

}  // namespace tracefold
