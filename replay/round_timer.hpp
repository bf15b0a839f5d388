#pragma once

#include <optional>
#include <span>

#include "compression/rhythm/rhythm_sampler.hpp"
#include "replay/survey.hpp"

namespace tracefold::replay {

/// Gives one rank's compute time for each round of a rhythm.
class RoundTimer {
 public:
  /// `by_rank` has each rank's part in that rhythm.
  RoundTimer(const Rhythm& rhythm, std::span<const RoundTotals> by_rank, const Definitions& definitions,
             std::uint32_t rank, std::uint64_t seed);

  /// `spinning` is the recorded time of the round's failed polls.
  RhythmSampler::Time next(double spinning);

 private:
  std::optional<RhythmSampler> sampler_;
  // Ranks that wait by polling have it in their calls when they were early, and a draw would contradict that.
  double slowest_ = 0;
  double lead_per_spin_ = 0;
  double owed_ = 0;
};

}  // namespace tracefold::replay
