#include <fmt/format.h>

#include <map>

#include "analysis/explain/findings.hpp"
#include "analysis/explain/metric_names.hpp"
#include "analysis/explain/sums.hpp"
#include "analysis/text/units.hpp"

namespace tracefold::explain {
namespace {

using waits::WaitKind;

struct Culprit {
  Contest<std::uint32_t> ranks;
  Contest<waits::Link> links;
  double long_term = 0;
};

/// Time in other MPI calls is that of the network, which no change to the work would save.
bool is_work(const Region& region) {
  return region.paradigm != Paradigm::Mpi || region.name.starts_with("MPI_File");
}

const char* other_remedy_for(WaitKind kind, const Region& waiting_call) {
  if (waiting_call.name.starts_with("MPI_Wait"))
    return "wait later, after more of the work that does not need it";
  switch (kind) {
    case WaitKind::LateSender:
    case WaitKind::InProbe: return "send before that work, or let the receiver work while the message is due";
    case WaitKind::LateReceiver: return "post the receive before that work, or send with MPI_Isend";
    case WaitKind::AtBarrier: return "drop the barrier if nothing depends on it";
    case WaitKind::LateBroadcast: return "let the other ranks work meanwhile, with a non-blocking collective";
    case WaitKind::AtFinalize: return "do it earlier, while the other ranks are busy too";
    default: return "use the non-blocking collective and work until its result is needed";
  }
}

/// By rank: the time in that region, without its callees.
std::vector<double> times_in(const Evidence& evidence, RegionId region) {
  std::vector<double> times(evidence.definitions.processes.size());
  for (std::size_t location = 0; location < evidence.outcome.threads.size(); ++location) {
    for (const auto& [metric, spot, value] : evidence.outcome.threads[location].cells) {
      if (metric == waits::Metric::Busy && evidence.outcome.tree[spot.path].region == region)
        times[evidence.definitions.locations[location].rank] += value;
    }
  }
  return times;
}

Finding finding_on(const Evidence& evidence, RegionId region, const Culprit& culprit) {
  const Wording& words = evidence.words;
  const waits::Link& link = culprit.links.winner();
  const double cost = culprit.ranks.total();
  const std::uint32_t rank = culprit.ranks.winner();
  const double worst = culprit.ranks.most() / cost;
  // Among equals, the last to arrive is so by chance.
  const Efficiency spread{.useful = times_in(evidence, region)};
  const bool stands_out = spread.useful[rank] > (1 + kLeastWaiting) * spread.median_useful();
  const bool is_even = spread.most_useful() < (1 + kLeastWaiting) * spread.mean_useful() &&
                       std::ranges::min(spread.useful) > spread.mean_useful() / 2;
  const std::string code = words.code(link.cause);
  const std::string late_call = words.call(link.late_call);
  std::string problem = fmt::format(
      "Some ranks spend longer than their partners in {}, and so reach {} late. ", code, late_call);
  if (is_even) {
    problem =
        fmt::format("All ranks spend about as long in {}, but at different times, and so reach {} late. ",
                    code, late_call);
  } else if (stands_out && worst >= 0.6) {
    problem = fmt::format("Rank {} spends longer than its partners in {}, and so reaches {} late. ", rank,
                          code, late_call);
  }
  const bool is_in_one_call = culprit.links.most() > 0.95 * cost && culprit.long_term < 0.05 * cost;
  problem += fmt::format("That causes {} of waiting, {}in {}.", duration_text(cost),
                         is_in_one_call ? "" : "chiefly ", words.call(link.waiting_call));
  if (stands_out && worst < 0.9)
    problem += fmt::format(" Rank {} causes {} of it.", rank, percent_text(worst));
  if (culprit.long_term >= 0.1 * cost) {
    problem += fmt::format(" {} of it is passed on by ranks that were kept waiting.",
                           percent_text(culprit.long_term / cost));
  }
  const std::string source = words.source_of(link.cause);
  return {name_of(waits::metric_of(link.kind)).key, problem,
          fmt::format("{}, or {}.",
                      is_even ? "Let them do it at the same time" : "Share the work out more evenly",
                      other_remedy_for(link.kind, words.region_of(link.waiting_call.path))),
          source.empty() ? words.source_of(link.late_call) : source, cost};
}

}  // namespace

void find_delays(const Evidence& evidence, std::vector<Finding>& findings) {
  // By region, since a function that is called from several places is mended once.
  std::map<RegionId, Culprit> culprits;
  for (std::size_t location = 0; location < evidence.outcome.threads.size(); ++location) {
    const std::uint32_t rank = evidence.definitions.locations[location].rank;
    for (const waits::Link& link : evidence.outcome.threads[location].links) {
      if (waits::is_among_threads(link.kind) || link.cause == CallTree::kTop ||
          !is_work(evidence.words.region_of(link.cause)))
        continue;
      Culprit& culprit = culprits[evidence.outcome.tree[link.cause].region];
      culprit.ranks.add(rank, rank, cost_of(link));
      culprit.links.add(mix_hash(mix_hash(0, link.waiting_call.key()), link.late_call.key()), link,
                        cost_of(link));
      culprit.long_term += seconds_from(link.long_term);
    }
  }
  for (const auto& [region, culprit] : culprits) {
    if (culprit.ranks.total() >= kLeastFinding * evidence.whole)
      findings.push_back(finding_on(evidence, region, culprit));
  }
}

}  // namespace tracefold::explain
