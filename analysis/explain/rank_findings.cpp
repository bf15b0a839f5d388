#include <fmt/format.h>

#include "analysis/explain/findings.hpp"
#include "analysis/explain/metric_names.hpp"
#include "analysis/explain/sums.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold::explain {
namespace {

/// Whether that rank causes most of the waiting in nearly every part of the run that has any.
bool is_always_late(const Evidence& evidence, std::uint32_t rank) {
  std::array<double, waits::kSlices> all{};
  std::array<double, waits::kSlices> own{};
  for (std::size_t location = 0; location < evidence.outcome.threads.size(); ++location) {
    for (std::size_t slice = 0; slice < waits::kSlices; ++slice) {
      const double cost = seconds_from(evidence.outcome.threads[location].figures.cost_by_slice[slice]);
      all[slice] += cost;
      if (evidence.definitions.locations[location].rank == rank) own[slice] += cost;
    }
  }
  const double run = to_seconds(evidence.definitions.wall_time()) * double(evidence.efficiency.ranks());
  int counted = 0;
  int led = 0;
  for (std::size_t slice = 0; slice < waits::kSlices; ++slice) {
    if (all[slice] < kLeastFinding * run / waits::kSlices) continue;
    ++counted;
    led += 2 * own[slice] > all[slice] ? 1 : 0;
  }
  constexpr int kFewestSlices = 3;
  const double slices_of_span = waits::kSlices * evidence.whole / run;
  return counted >= kFewestSlices && 5 * led >= 4 * counted && 2 * led >= slices_of_span;
}

void find_slow_rank(const Evidence& evidence, std::vector<Finding>& findings) {
  const Efficiency& efficiency = evidence.efficiency;
  const std::uint32_t rank = efficiency.busiest_rank();
  const auto ranks = static_cast<double>(efficiency.ranks());
  if (ranks < 2 || !is_always_late(evidence, rank)) return;
  const double others = (efficiency.mean_useful() * ranks - efficiency.most_useful()) / (ranks - 1);
  if (efficiency.most_useful() < (1 + kLeastWaiting) * efficiency.median_useful()) return;
  Contest<waits::Link> causes;
  for (std::size_t location = 0; location < evidence.outcome.threads.size(); ++location) {
    if (evidence.definitions.locations[location].rank != rank) continue;
    for (const waits::Link& link : evidence.outcome.threads[location].links)
      causes.add(link.cause, link, cost_of(link));
  }
  const waits::Link& link = causes.winner();
  const std::string source = evidence.words.source_of(link.cause);
  const std::string& host = evidence.definitions.processes[rank].host;
  findings.push_back(
      {"slow_rank",
       fmt::format(
           "Rank {}{} is the slowest throughout the run: it computes for {}, and the others for {} on "
           "average. Its delays, chiefly in {}, cause {} of waiting, which other findings count too.",
           rank, host.empty() ? "" : ", on " + printable(host) + ",", duration_text(efficiency.most_useful()),
           duration_text(others), evidence.words.code(link.cause), duration_text(causes.total())),
       "Give it less work. If it has no more than the others, see whether it shares its core, or try another "
       "node.",
       source.empty() ? evidence.words.source_of(link.late_call) : source, causes.total()});
}

void find_idle_rank(const Evidence& evidence, std::vector<Finding>& findings) {
  const Efficiency& efficiency = evidence.efficiency;
  std::uint32_t rank = efficiency.busiest_rank();
  for (std::uint32_t each = 0; each < efficiency.useful.size(); ++each) {
    if (efficiency.useful[each] >= 0 && efficiency.useful[each] < efficiency.useful[rank]) rank = each;
  }
  const double usual = efficiency.median_useful();
  if (2 * efficiency.useful[rank] >= usual) return;
  Contest<waits::Spot> calls;
  for (const WaitRow& row : waits_by_rank(evidence.definitions, evidence.outcome)) {
    if (row.rank == rank && is_waiting(row.metric)) calls.add(row.spot.key(), row.spot, row.seconds);
  }
  findings.push_back(
      {"idle_rank",
       fmt::format("Rank {} computes for {}, and the median rank for {}. It waits for {}, chiefly in {}.",
                   rank, duration_text(efficiency.useful[rank]), duration_text(usual),
                   duration_text(calls.total()), evidence.words.call(calls.winner())),
       "Give it a part of the others' work.", evidence.words.source_of(calls.winner()),
       std::min(calls.total(), usual - efficiency.useful[rank])});
}

}  // namespace

void find_odd_ranks(const Evidence& evidence, std::vector<Finding>& findings) {
  find_slow_rank(evidence, findings);
  find_idle_rank(evidence, findings);
}

void find_load_imbalance(const Efficiency& efficiency, const Wording& words,
                         const std::function<PathId(std::uint32_t rank)>& largest_excess,
                         std::vector<Finding>& findings) {
  if (efficiency.ranks() < 2) return;
  const double excess = efficiency.most_useful() - efficiency.mean_useful();
  if (excess <= kLeastWaiting * efficiency.span) return;
  const std::uint32_t rank = efficiency.busiest_rank();
  Finding finding{.kind = "load_imbalance",
                  .problem = fmt::format("Rank {} computes for {}, and the mean rank for {}.", rank,
                                         duration_text(efficiency.most_useful()),
                                         duration_text(efficiency.mean_useful())),
                  .remedy = "Share the work out more evenly.",
                  .seconds = efficiency.imbalance()};
  if (const PathId path = largest_excess(rank); path != CallTree::kTop) {
    finding.problem += " The largest part of the difference is in " + words.code(path) + ".";
    finding.source = words.source_of(path);
  }
  findings.push_back(std::move(finding));
}

}  // namespace tracefold::explain
