// The values of the metric tree, whether they come from the profile or from the analysis.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/report/run_profile.hpp"

namespace tracefold::page {

struct Measure {
  /// Takes the value of one call path, without its callees.
  using Take = std::function<void(PathId path, double value)>;

  std::string key;
  std::string parent;  ///< The key of an earlier one that includes this; or "waiting", a part of the time.
  std::string name;
  std::string unit;  ///< "time", which is nanoseconds; "bytes"; or "count".
  std::string help;
  reporting::Certainty by_rank = reporting::Certainty::Exact;
  /// Gives those of one rank, or for kNone their sums.
  std::function<void(std::uint32_t rank, const Take& take)> values;
};

/// Time first. Both arguments must outlive the result.
std::vector<Measure> measures_of(const Definitions& definitions, const reporting::RunProfile& profile);

}  // namespace tracefold::page
