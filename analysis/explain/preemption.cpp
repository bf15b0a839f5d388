#include "analysis/explain/preemption.hpp"

#include <fmt/format.h>

#include <map>
#include <numeric>

#include "analysis/events/mpi_time.hpp"
#include "analysis/explain/findings.hpp"
#include "analysis/explain/sums.hpp"
#include "analysis/report/kernel_share.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold::explain {
namespace {

// Parts of the span. Any machine takes less than the first now and then.
constexpr double kLeastPreempted = 0.05;
constexpr double kHeavilyPreempted = 0.1;
constexpr std::size_t kMostRanksReadAgain = 32;

struct Victim {
  std::uint32_t rank = 0;
  double at_work = 0;
  double in_mpi = 0;
  double waiting = 0;  ///< That it caused by being preempted.
  PathId chief_path = CallTree::kTop;

  /// In MPI, it would have waited for much of the time anyway.
  [[nodiscard]] double harm() const { return at_work + waiting; }
};

/// By falling time preempted.
std::vector<Victim> suspects_in(const Analysis& analysis) {
  std::vector<Victim> suspects;
  if (analysis.efficiency.whole() <= 0) return suspects;
  std::uint32_t rank = 0;
  for (const Preemption& lost : analysis.definitions.metrics.preemptions) {
    const Victim victim{rank++, to_seconds(lost.at_work), to_seconds(lost.in_mpi)};
    if (victim.at_work + victim.in_mpi > kLeastPreempted * analysis.efficiency.span)
      suspects.push_back(victim);
  }
  std::ranges::stable_sort(suspects, std::greater{},
                           [](const Victim& each) { return each.at_work + each.in_mpi; });
  return suspects;
}

/// Leaves the worst, and those that are comparable with it.
void keep_worst(std::vector<Victim>& victims) {
  std::ranges::stable_sort(victims, std::greater{}, &Victim::harm);
  const double worst = victims.empty() ? 0 : victims.front().harm();
  std::erase_if(victims, [worst](const Victim& each) { return 3 * each.harm() < worst; });
}

double sum_over(const std::vector<Victim>& victims, double Victim::*figure) {
  return std::accumulate(victims.begin(), victims.end(), 0.0,
                         [figure](double sum, const Victim& each) { return sum + each.*figure; });
}

/// `effect` is a sentence on the waiting.
Finding finding_about(const Analysis& analysis, const Wording& words, const std::vector<Victim>& victims,
                      const std::string& effect) {
  const Victim& worst = victims.front();
  const std::string& host = analysis.definitions.processes[worst.rank].host;
  std::string problem = fmt::format(
      "Rank {}{} is slow because something else took its core. It was preempted for {} of the {}{}; {} of "
      "that was in MPI.",
      worst.rank, host.empty() ? "" : ", on " + printable(host) + ",",
      duration_text(worst.at_work + worst.in_mpi), duration_text(analysis.efficiency.span),
      worst.chief_path == CallTree::kTop ? "" : ", chiefly in " + words.code(worst.chief_path),
      duration_text(worst.in_mpi));
  std::vector<std::uint32_t> ranks;
  for (const Victim& other : std::span{victims}.subspan(1)) ranks.push_back(other.rank);
  std::ranges::sort(ranks);
  RankList others;
  for (const std::uint32_t rank : ranks) others.push_back(rank);
  if (!others.empty())
    problem += fmt::format(" The same goes for rank{} {}.", ranks.size() > 1 ? "s" : "", others.to_string());
  return {"preempted_rank", problem + effect,
          "Look for other processes on the node, for ranks or threads that are bound to one core, and for a "
          "limit on the job's CPU time.",
          worst.chief_path == CallTree::kTop ? "" : words.source_of(worst.chief_path),
          sum_over(victims, &Victim::at_work) + sum_over(victims, &Victim::waiting)};
}

void add_finding(Analysis& analysis, Finding finding) {
  analysis.findings.insert(analysis.findings.begin(), std::move(finding));
  std::ranges::stable_sort(analysis.findings, std::greater{}, &Finding::seconds);
}

/// Traces the waiting that a thread caused back to its time without a core, call path by call path.
class Inquest {
 public:
  Inquest(const Analysis& analysis, const waits::Outcome& outcome, EventSource& source, std::size_t counter)
      : definitions_{analysis.definitions},
        outcome_{outcome},
        source_{source},
        counter_{counter},
        first_threads_(definitions_.processes.size()),
        all_busy_(outcome.tree.size()) {
    for (std::uint32_t location = 0; location < outcome.threads.size(); ++location) {
      if (definitions_.locations[location].thread != 0) continue;
      first_threads_[definitions_.locations[location].rank] = location;
      add_busy(location, all_busy_);
    }
  }

  [[nodiscard]] std::uint32_t location_of(const Victim& victim) const { return first_threads_[victim.rank]; }

  /// By path: the part of its delays that preemption explains. Also sets the victim's chief path.
  std::vector<double> shares_of(Victim& victim, bool reads_again) const {
    std::vector<double> busy(all_busy_.size());
    add_busy(location_of(victim), busy);
    std::vector<double> lost =
        reads_again ? read_preempted(location_of(victim)) : spread_evenly(victim, busy);
    const auto others = static_cast<double>(std::max<std::size_t>(first_threads_.size() - 1, 1));
    double most = 0;
    for (PathId path = 1; path < lost.size(); ++path) {
      // While it waits, a thread has no use for its core.
      lost[path] = std::min(lost[path], busy[path]);
      if (lost[path] <= 0) continue;
      if (lost[path] > most) std::tie(most, victim.chief_path) = std::tie(lost[path], path);
      const double excess = busy[path] - (all_busy_[path] - busy[path]) / others;
      lost[path] /= std::max(excess, lost[path]);
    }
    return lost;
  }

 private:
  void add_busy(std::uint32_t location, std::vector<double>& times) const {
    for (const auto& [metric, spot, value] : outcome_.threads[location].cells) {
      if (metric == waits::Metric::Busy) times[spot.path] += seconds_from(value);
    }
  }

  [[nodiscard]] bool is_in_mpi(PathId path) const { return is_mpi_time(definitions_, outcome_.tree, path); }

  /// Without the callees'.
  [[nodiscard]] std::vector<double> read_preempted(std::uint32_t location) const {
    ProfileBuilder builder{definitions_.counters.size()};
    source_.read(location, builder);
    const Profile& profile = builder.profile();
    CallTree tree = outcome_.tree;
    const std::vector<PathId> paths = tree.add_all(profile.tree());
    std::vector<double> lost(tree.size());
    for (PathId own = 1; own < paths.size(); ++own) {
      const double time = to_seconds(profile.counters(own)[counter_]);
      lost[paths[own]] += time;
      lost[tree[paths[own]].parent] -= time;
    }
    lost.resize(outcome_.tree.size());
    lost[CallTree::kTop] = 0;
    return lost;
  }

  [[nodiscard]] std::vector<double> spread_evenly(const Victim& victim, std::vector<double> busy) const {
    double at_work = 0;
    for (PathId path = 1; path < busy.size(); ++path) at_work += is_in_mpi(path) ? 0 : busy[path];
    for (PathId path = 1; path < busy.size(); ++path)
      busy[path] *= is_in_mpi(path) || at_work <= 0 ? 0 : victim.at_work / at_work;
    busy[CallTree::kTop] = 0;
    return busy;
  }

  const Definitions& definitions_;
  const waits::Outcome& outcome_;
  EventSource& source_;
  std::size_t counter_;
  std::vector<std::uint32_t> first_threads_;  ///< By rank.
  std::vector<double> all_busy_;              ///< By path, over those threads.
};

/// The call path in which that rank was preempted most, outside MPI.
PathId most_preempted_path(const Report& report, std::uint32_t rank, reporting::Metric metric) {
  const reporting::Values lost = report.profile.of_rank(rank, metric, reporting::Scope::Exclusive);
  PathId chief = CallTree::kTop;
  for (PathId path = 1; path < lost.size(); ++path) {
    if (lost[path] > lost[chief] && !is_mpi_time(report.definitions, report.profile.tree(), path))
      chief = path;
  }
  return chief;
}

}  // namespace

void find_preemption(Analysis& analysis, EventSource& source) {
  const std::optional<reporting::OsMetrics> os = reporting::OsMetrics::of(analysis.definitions);
  std::vector<Victim> victims = suspects_in(analysis);
  if (!os || !analysis.waits || !analysis.effort || victims.empty()) return;
  const waits::Outcome& outcome = *analysis.waits;
  const Inquest inquest{analysis, outcome, source, os->preempted - reporting::kFirstCounter};
  std::map<std::uint32_t, std::vector<double>> shares;  // By rank, then as that rank's links are.
  for (Victim& victim : victims) {
    const std::vector<double> by_path = inquest.shares_of(victim, shares.size() < kMostRanksReadAgain);
    std::vector<double>& own = shares[victim.rank];
    for (const waits::Link& link : outcome.threads[inquest.location_of(victim)].links)
      victim.waiting += own.emplace_back(by_path[link.cause]) * cost_of(link);
  }
  keep_worst(victims);
  const double waiting = sum_over(victims, &Victim::waiting);
  const double whole = analysis.efficiency.whole();
  if (waiting <= kLeastWaiting * whole &&
      victims.front().at_work < kHeavilyPreempted * analysis.efficiency.span)
    return;

  waits::Outcome rest = outcome;
  Contest<waits::Spot> calls;
  for (const Victim& victim : victims) {
    auto share = shares[victim.rank].begin();
    for (waits::Link& link : rest.threads[inquest.location_of(victim)].links) {
      calls.add(link.waiting_call.key(), link.waiting_call, *share * cost_of(link));
      link.short_term *= 1 - *share;
      link.long_term *= 1 - *share++;
    }
    analysis.preempted.push_back({victim.rank, victim.at_work, victim.in_mpi, victim.waiting});
  }
  const Wording words{analysis.definitions, outcome.tree};
  analysis.findings =
      findings_from({analysis.definitions, rest, analysis.efficiency, words, whole}, *analysis.effort);
  // These go by the time that ranks compute, of which they cannot tell the stolen part.
  if (2 * waiting > total_waiting(outcome)) {
    std::erase_if(analysis.findings, [](const Finding& each) {
      return each.kind == "slow_rank" || each.kind == "idle_rank" || each.kind == "load_imbalance" ||
             each.kind == "drifting_imbalance";
    });
  }
  add_finding(analysis, finding_about(analysis, words, victims,
                                      calls.most() <= 0
                                          ? ""
                                          : fmt::format(" That causes {} of waiting, chiefly in {}.",
                                                        duration_text(waiting), words.call(calls.winner()))));
}

void find_preemption(Analysis& analysis, const Report& report) {
  std::vector<Victim> victims = suspects_in(analysis);
  if (victims.empty()) return;
  const Efficiency& efficiency = analysis.efficiency;
  keep_worst(victims);
  if (victims.front().at_work < kHeavilyPreempted * analysis.efficiency.span) return;
  if (const std::optional<reporting::OsMetrics> os = reporting::OsMetrics::of(report.definitions))
    victims.front().chief_path = most_preempted_path(report, victims.front().rank, os->preempted);

  // Each rank waits for the busiest one, and would wait less had all kept their cores.
  Efficiency undisturbed = efficiency;
  for (const Victim& victim : victims) {
    if (victim.rank < undisturbed.useful.size() && undisturbed.useful[victim.rank] > 0)
      undisturbed.useful[victim.rank] -= std::min(victim.at_work, undisturbed.useful[victim.rank]);
  }
  const double waiting = std::max(efficiency.imbalance() - undisturbed.imbalance(), 0.0);
  const double at_work = sum_over(victims, &Victim::at_work);
  for (Victim& victim : victims) {
    victim.waiting = waiting * victim.at_work / at_work;
    analysis.preempted.push_back({victim.rank, victim.at_work, victim.in_mpi, std::nullopt});
  }
  if (2 * waiting > efficiency.imbalance())
    std::erase_if(analysis.findings, [](const Finding& each) { return each.kind == "load_imbalance"; });
  add_finding(analysis,
              finding_about(analysis, {report.definitions, report.profile.tree()}, victims,
                            waiting <= kLeastFinding * efficiency.whole()
                                ? ""
                                : fmt::format(" To judge by the totals, that causes about {} of waiting.",
                                              duration_text(waiting))));
}

}  // namespace tracefold::explain
