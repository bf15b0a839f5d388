// Sorts the runs of a study by their size, and leaves out those that would spoil it.
#pragma once

#include "analysis/compare/measured_run.hpp"

namespace tracefold::scaling {

using comparing::RunSummary;

struct Spread {
  double median = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
  std::optional<double> deviation;  ///< The standard deviation of a sample; nothing for one value.
};

/// Of at least one value.
Spread spread_of(std::vector<double> values);

/// The runs that have the same ranks and workers, by rising net time.
struct Repeats {
  std::vector<RunSummary> runs;

  /// The median run, or the faster of two. All that is not a time of the whole run comes from it.
  [[nodiscard]] const RunSummary& typical() const { return runs[(runs.size() - 1) / 2]; }
  [[nodiscard]] Spread spread(double RunSummary::*time) const;
};

/// By rising workers, then ranks. Adds a warning for each run that is left out, and throws if all are.
std::vector<Repeats> repeats_in(const std::vector<RunSummary>& runs, std::vector<std::string>& warnings);

/// Signs that the runs are not of one study.
std::vector<std::string> doubts_about(const std::vector<Repeats>& sizes, bool is_weak);

}  // namespace tracefold::scaling
