// The outcome of the search, added up for people. All times are seconds, and each list has its largest first.
#pragma once

#include <optional>

#include "analysis/waits/search.hpp"

namespace tracefold::explain {

constexpr double seconds_from(auto nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

/// By how much it makes the ranks take longer.
inline double cost_of(const waits::Link& link) {
  return seconds_from(link.short_term + link.long_term - link.discount);
}

/// By Metric.
std::array<double, waits::kMetrics> metric_totals(const waits::Outcome& outcome);
double total_waiting(const waits::Outcome& outcome);
/// Of the counts alone.
waits::Figures summed_figures(const waits::Outcome& outcome);
/// At most that part of the time in which messages were under way did their receivers compute.
std::optional<double> overlap_of(const waits::Outcome& outcome);

struct WaitRow {
  waits::Metric metric{};
  waits::Spot spot;
  std::uint32_t rank = 0;
  double seconds = 0;
};
std::vector<WaitRow> waits_by_rank(const Definitions& definitions, const waits::Outcome& outcome);

/// Leaves out the wait at MPI_Finalize.
struct CauseRow {
  PathId path = 0;
  std::uint32_t rank = 0;
  double short_term = 0;
  double long_term = 0;
  [[nodiscard]] double seconds() const { return short_term + long_term; }
};
std::vector<CauseRow> causes_by_rank(const Definitions& definitions, const waits::Outcome& outcome);

struct CriticalRow {
  PathId path = 0;
  double seconds = 0;
  double imbalance = 0;
  std::uint32_t rank = 0;  ///< With the largest part of it.
};
std::vector<CriticalRow> critical_path_of(const Definitions& definitions, const waits::Outcome& outcome);

}  // namespace tracefold::explain
