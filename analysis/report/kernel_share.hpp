// The report's parts on TRACEFOLD_OS, on the units of counters, and on gauges.
#pragma once

#include <optional>
#include <ostream>

#include "analysis/report/report.hpp"
#include "analysis/report/sheet.hpp"
#include "format/json_output.hpp"

namespace tracefold::reporting {

/// Where the counters of TRACEFOLD_OS are.
struct OsMetrics {
  Metric blocked, preempted, faults, migrations;

  /// Nothing unless the run has them all.
  static std::optional<OsMetrics> of(const Definitions& definitions);
  [[nodiscard]] bool has(Metric metric) const {
    return metric == blocked || metric == preempted || metric == faults || metric == migrations;
  }
};

/// Whether its sums count parts of its unit.
bool is_real(const Definitions& definitions, Metric metric);
constexpr double real_value(Sum parts) { return static_cast<double>(parts) / kPartsOfRealCounter; }
/// "energy (10^-3 J)"
std::string counter_title(const Definitions& definitions, const std::string& counter);

/// Writes nothing for a run that has none of them. `flat` is the report's.
void write_kernel_share(std::ostream& out, const Report& report, const Sheet& flat, std::size_t rows);
void write_gauges(std::ostream& out, const Definitions& definitions);
/// Those of "counter_units", "gauges" and "nodes" that the run has.
Json metrics_json(const Definitions& definitions);

}  // namespace tracefold::reporting
