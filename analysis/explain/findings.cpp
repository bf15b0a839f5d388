#include "analysis/explain/findings.hpp"

#include <algorithm>

#include "analysis/explain/sums.hpp"

namespace tracefold::explain {

std::vector<Finding> findings_from(const Definitions& definitions, const waits::Outcome& outcome,
                                   const Efficiency& efficiency, const Effort& effort) {
  const Evidence evidence{definitions, outcome, efficiency, Wording{definitions, outcome.tree},
                          efficiency.span * static_cast<double>(efficiency.ranks())};
  std::vector<Finding> findings;
  if (evidence.whole <= 0) return findings;
  const std::array totals = metric_totals(outcome);
  double waiting = 0;
  for (std::size_t kind = 0; kind < waits::kWaitKinds; ++kind) waiting += totals[kind];
  if (waiting >= kLeastWaiting * evidence.whole) {
    find_delays(evidence, findings);
    if (const std::optional<Drift> drift = drift_of(definitions, effort)) {
      findings.push_back({"drifting_imbalance", drift->text,
                          "Share the work out again every so many steps: one division cannot suit them all.",
                          drift->source, std::min(drift->seconds, waiting)});
    }
  }
  find_message_faults(evidence, findings);
  std::erase_if(findings, [&](const Finding& each) { return each.seconds < kLeastFinding * evidence.whole; });
  std::ranges::stable_sort(findings, std::greater{}, &Finding::seconds);
  return findings;
}

}  // namespace tracefold::explain
