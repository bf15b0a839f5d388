// The metrics that a user defines, such as "ipc=PAPI_TOT_INS/PAPI_TOT_CYC".
#pragma once

#include "analysis/report/formula.hpp"
#include "analysis/report/sheet.hpp"

namespace tracefold::reporting {

class DerivedMetrics {
 public:
  DerivedMetrics() = default;
  /// Each is "NAME=formula", and may use those before it. Throws an Error that says what is wrong with one.
  DerivedMetrics(const Definitions& definitions, std::span<const std::string> given);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// One for each name. `time` is in seconds, and `visits` are the row's own in either scope.
  [[nodiscard]] std::vector<std::optional<double>> at(const Figures& figures, std::size_t row,
                                                      Scope scope) const;

 private:
  std::vector<bool> is_real_;  ///< By metric.
  std::vector<std::string> names_;
  std::vector<Formula> formulas_;
};

}  // namespace tracefold::reporting
