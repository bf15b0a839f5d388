#include "analysis/explain/findings.hpp"

#include <algorithm>

#include "analysis/events/mpi_time.hpp"
#include "analysis/explain/sums.hpp"
#include "analysis/text/places.hpp"

namespace tracefold::explain {
namespace {

PathId largest_busy_excess(const Evidence& evidence, std::uint32_t rank) {
  std::vector<double> excess(evidence.outcome.tree.size());
  const double mean_part = 1 / static_cast<double>(evidence.efficiency.ranks());
  for (std::size_t location = 0; location < evidence.outcome.threads.size(); ++location) {
    const double weight = (evidence.definitions.locations[location].rank == rank ? 1 : 0) - mean_part;
    for (const auto& [metric, spot, value] : evidence.outcome.threads[location].cells) {
      if (metric == waits::Metric::Busy &&
          !is_mpi_time(evidence.definitions, evidence.outcome.tree, spot.path))
        excess[spot.path] += weight * value;
    }
  }
  return static_cast<PathId>(std::ranges::max_element(excess) - excess.begin());
}

}  // namespace

std::vector<Finding> findings_from(const Evidence& evidence, const Effort& effort) {
  std::vector<Finding> findings;
  if (evidence.whole <= 0) return findings;
  const double waiting = total_waiting(evidence.outcome);
  if (waiting >= kLeastWaiting * evidence.whole) {
    find_delays(evidence, findings);
    find_odd_ranks(evidence, findings);
    if (const std::optional<Drift> drift = drift_of(evidence.definitions, effort)) {
      findings.push_back({"drifting_imbalance", drift->text,
                          "Share the work out again every so many steps: one division cannot suit them all.",
                          without_folders(drift->source), std::min(drift->seconds, waiting)});
    }
  }
  // An imbalance is always waited for, if need be where the trace does not show it.
  const Efficiency& efficiency = evidence.efficiency;
  if (efficiency.imbalance() > 2 * waiting) {
    find_load_imbalance(
        efficiency, evidence.words, [&](std::uint32_t rank) { return largest_busy_excess(evidence, rank); },
        findings);
  }
  find_message_faults(evidence, findings);
  find_thread_faults(evidence, findings);
  std::erase_if(findings, [&](const Finding& each) { return each.seconds < kLeastFinding * evidence.whole; });
  std::ranges::stable_sort(findings, std::greater{}, &Finding::seconds);
  return findings;
}

}  // namespace tracefold::explain
