#pragma once

#include <optional>
#include <span>

#include "compression/rhythm/rhythm_sampler.hpp"
#include "replay/survey.hpp"

namespace tracefold::replay {

/// Gives one rank's compute time for each round of a rhythm.
class RoundTimer {
 public:
  explicit RoundTimer(RhythmSampler sampler) : sampler_{std::move(sampler)} {}
  /// For a rank that waits by polling. `slowest` is the sum of each round's slowest time.
  RoundTimer(const RoundTotals& totals, double slowest);

  /// `spinning` is the recorded time of the round's failed polls.
  RhythmSampler::Time next(double spinning);

 private:
  std::optional<RhythmSampler> sampler_;
  // Ranks that wait by polling have it in their calls when they were early, and a draw would contradict that.
  double slowest_ = 0;
  double lead_per_spin_ = 0;
  double owed_ = 0;
};

/// What the timers of all ranks have in common.
class JobRounds {
 public:
  /// Whether the polls that only wait are made as recorded, or their time is worked out anew.
  enum class Spins : std::uint8_t { Made, Dropped };

  /// `all_totals` has every rank's Survey::rhythms, rank after rank.
  JobRounds(const tfold::Reader& file, std::span<const RoundTotals> all_totals, std::uint64_t seed,
            Spins spins = Spins::Made);

  /// For each kind of that thread's rounds whose time is to be drawn.
  [[nodiscard]] std::map<RoundKey, RoundTimer> timers_of(std::uint32_t location, const Survey& survey) const;

 private:
  struct Shared {
    std::optional<RhythmSampler::Ensemble> ensemble;  ///< Unless the ranks wait by polling.
    double slowest = 0;
  };

  std::vector<Shared> rhythms_;  ///< Empty if nothing is drawn.
};

}  // namespace tracefold::replay
