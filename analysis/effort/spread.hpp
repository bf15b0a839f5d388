// How the ranks differ in a region.
#pragma once

#include "analysis/effort/effort.hpp"

namespace tracefold::effort {

struct Spread {
  double mean = 0;  ///< Nanoseconds, like the next.
  double max = 0;
  std::size_t holder = 0;  ///< The place of the largest time.
  std::size_t count = 0;

  /// How far the slowest is above the mean, as a part of that.
  [[nodiscard]] double imbalance() const { return mean > 0 ? max / mean - 1 : 0; }
  /// What the others lack to the slowest.
  [[nodiscard]] double loss() const { return (max - mean) * static_cast<double>(count); }
};

/// Of the times that `counts` picks, or of all if that is empty.
Spread spread_of(std::span<const Nanoseconds> times, const std::vector<bool>& counts = {});

/// Some ranges that follow each other.
struct Window {
  std::size_t first = 0;
  std::size_t end = 0;

  [[nodiscard]] Effort::Range steps(const Effort& effort) const {
    return {effort.ranges[first].first, effort.ranges[end - 1].last};
  }
};

/// At most `most` windows of about equal size.
std::vector<Window> windows_over(std::size_t ranges, std::size_t most);
/// Each shown rank's sum.
std::vector<Nanoseconds> times_in(const Effort::Region& region, Window window);
/// The sum of the loss in each range.
double loss_of(const Effort::Region& region);

/// "steps 2-16"
std::string steps_text(Effort::Range steps);
/// "12%"
std::string percent_text(double share);

inline std::uint32_t rank_at(const Effort& effort, std::size_t column) {
  return effort.ranks[effort.shown[column]].rank;
}

}  // namespace tracefold::effort
