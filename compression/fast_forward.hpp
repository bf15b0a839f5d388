#pragma once

#include <span>
#include <vector>

#include "compression/walker.hpp"

namespace tracefold {

/// Moves a Walker on by whole repeats, so that its time depends on the size of the loops and not on their
/// passes.
///
/// It remembers a few earlier moments, of widely different ages. Back at the place of one, it asks each step
/// visited since how long its branch pattern goes on repeating that stretch, and jumps as far as all agree.
class FastForward {
 public:
  /// `costs` has a number for each exit, such as 1 or its mean time.
  FastForward(Walker& walker, std::span<const double> costs);

  /// Goes as far as `budget` pays for. Returns how often each exit was taken.
  std::vector<std::uint64_t> run(double budget);

 private:
  struct Progress {
    std::vector<std::uint64_t> taken;   ///< By exit.
    std::vector<std::uint64_t> visits;  ///< By place.
    std::uint64_t events = 0;
    double cost = 0;
  };
  struct Moment {
    std::uint64_t lifetime = 0;  ///< In steps walked.
    std::uint64_t expires = 0;
    std::uint32_t place = kNone;
    std::vector<std::uint32_t> callers;
    Progress progress;
    std::size_t objector = 0;  ///< The place that last prevented a jump, and likely will again.
  };

  std::uint64_t repeats_since(Moment& moment, double budget);
  void jump(const Progress& since, std::uint64_t repeats);

  Walker& walker_;
  std::span<const double> costs_;
  Progress now_;
  std::vector<Moment> moments_;
};

}  // namespace tracefold
