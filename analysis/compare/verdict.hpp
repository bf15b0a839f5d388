// Whether B is worse than A by more than the user allows.
#pragma once

#include "analysis/compare/comparison.hpp"

namespace tracefold::comparing {

struct Allowance {
  double tolerance = 0;              ///< As a fraction of A.
  double slack = 0;                  ///< Seconds of growth that pass in any case.
  std::vector<std::string> regions;  ///< Judged with their callees, instead of the whole run.
};

struct Check {
  std::string region;   ///< Empty for the whole run.
  std::string subject;  ///< "The net time"
  Pair<double> values{};
  bool passes = true;
};

struct Verdict {
  Allowance allowance;
  std::vector<Check> checks;

  [[nodiscard]] bool passes() const;
};

/// Throws if a run is not complete, or if a region is not measured in both: neither may pass for an
/// improvement.
Verdict judge(const Comparison& comparison, const Measure& measure, const Allowance& allowance);

}  // namespace tracefold::comparing
