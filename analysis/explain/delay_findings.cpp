#include <fmt/format.h>

#include <map>

#include "analysis/explain/findings.hpp"
#include "analysis/explain/metric_names.hpp"
#include "analysis/explain/sums.hpp"
#include "analysis/units.hpp"
#include "analysis/waits/cast.hpp"
#include "model/text.hpp"

namespace tracefold::explain {
namespace {

using waits::WaitKind;

struct Culprit {
  Contest<std::uint32_t> ranks;
  Contest<waits::Link> links;
  double long_term = 0;
};

double cost_of(const waits::Link& link) { return seconds_from(link.short_term + link.long_term); }

/// Time in other MPI calls is that of the network, which no change to the work would save.
bool is_work(const Region& region) {
  return !waits::is_mpi_call(region) || region.name.starts_with("MPI_File");
}

const char* other_remedy_for(WaitKind kind) {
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

Finding finding_on(const Evidence& evidence, PathId cause, const Culprit& culprit) {
  const Wording& words = evidence.words;
  const waits::Link& link = culprit.links.winner();
  const double cost = culprit.ranks.total();
  const double worst = culprit.ranks.most() / cost;
  const bool takes_turns = worst < 0.6;
  std::string problem =
      fmt::format("{} longer than {} partners in {}, and so {} {} late. ",
                  takes_turns ? "Some ranks spend" : fmt::format("Rank {} spends", culprit.ranks.winner()),
                  takes_turns ? "their" : "its", words.code(cause), takes_turns ? "reach" : "reaches",
                  words.call(link.late_call));
  problem +=
      fmt::format("That causes {} of waiting, {}in {}.", duration_text(cost),
                  culprit.links.most() > 0.95 * cost && culprit.long_term < 0.05 * cost ? "" : "chiefly ",
                  words.call(link.waiting_call));
  if (worst < 0.9)
    problem += fmt::format(" Rank {} causes {} of it.", culprit.ranks.winner(), percent_text(worst));
  if (culprit.long_term >= 0.1 * cost) {
    problem += fmt::format(" {} of it is passed on by ranks that were kept waiting.",
                           percent_text(culprit.long_term / cost));
  }
  const std::string source = words.source_of(cause);
  return {name_of(waits::metric_of(link.kind)).key, problem,
          fmt::format("Share the work out more evenly, or {}.", other_remedy_for(link.kind)),
          source.empty() ? words.source_of(link.late_call) : source, cost};
}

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
  if (efficiency.most_useful() < (1 + kLeastWaiting) * others) return;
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

}  // namespace

void find_delays(const Evidence& evidence, std::vector<Finding>& findings) {
  // By region, since a function that is called from several places is mended once.
  std::map<RegionId, Culprit> culprits;
  for (std::size_t location = 0; location < evidence.outcome.threads.size(); ++location) {
    const std::uint32_t rank = evidence.definitions.locations[location].rank;
    for (const waits::Link& link : evidence.outcome.threads[location].links) {
      if (link.cause == CallTree::kTop || !is_work(evidence.words.region_of(link.cause))) continue;
      Culprit& culprit = culprits[evidence.outcome.tree[link.cause].region];
      culprit.ranks.add(rank, rank, cost_of(link));
      culprit.links.add(mix_hash(mix_hash(0, link.waiting_call.key()), link.late_call.key()), link,
                        cost_of(link));
      culprit.long_term += seconds_from(link.long_term);
    }
  }
  for (const auto& [region, culprit] : culprits) {
    if (culprit.ranks.total() > 0)
      findings.push_back(finding_on(evidence, culprit.links.winner().cause, culprit));
  }
  find_slow_rank(evidence, findings);
}

}  // namespace tracefold::explain
