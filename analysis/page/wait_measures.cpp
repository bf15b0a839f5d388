#include "analysis/page/wait_measures.hpp"

#include <bitset>
#include <memory>

#include "analysis/explain/metric_names.hpp"
#include "analysis/explain/sums.hpp"

namespace tracefold::page {
namespace {

using waits::Metric;
using MetricSet = std::bitset<waits::kMetrics>;

constexpr std::array<const char*, explain::kWaitMetrics> kWaitHelp{
    "A receive waited for its send to start.",
    "A send waited for its receive to start.",
    "A barrier waited for the last rank.",
    "A collective of all with all waited for the last rank.",
    "The root of a reduction or gather waited for the others.",
    "A broadcast or scatter waited for its root.",
    "A scan waited for the ranks below.",
    "A probe waited for its send to start.",
    "Another collective call waited for the last rank.",
    "An OpenMP barrier waited for the last thread.",
    "The end of an OpenMP construct waited for the last thread.",
    "A barrier or taskwait waited for the tasks that other threads ran.",
    "An OpenMP lock, critical section or ordered block waited for another thread.",
    "A mutex waited for its holder.",
    "A thread waited for a condition.",
    "A join waited for its thread to end.",
    "MPI_Finalize waited for the last rank.",
    "An earlier message from the same rank could have been received meanwhile.",
    "An earlier message from another rank could have been received meanwhile.",
    "A call that had waited for a sender then waited for a receiver.",
    "A receive waited while the rank with the non-blocking send computed.",
    "A send waited while the rank with the non-blocking receive computed.",
    "In a barrier, after the first rank had left it.",
    "In a collective of all with all, after the first rank had left it.",
    "In MPI_Init, after the first rank had left it.",
    "Waiting that goes back to a pause of Tracefold's.",
    "OpenMP workers had nothing to do while the first thread was here."};

constexpr std::size_t number_of(Metric metric) { return static_cast<std::size_t>(metric); }

MetricSet metrics_from(std::size_t first, std::size_t count) {
  return MetricSet{(1ULL << count) - 1} << first;
}

/// The scripts put "waiting" under the time in MPI, so it must not hold the waits among threads.
const char* parent_of(Metric metric) {
  if (metric == Metric::IdleThreads) return "";
  if (explain::is_of_threads(metric)) return "thread_waiting";
  if (number_of(metric) < waits::kWaitKinds || metric == Metric::LateReceiverAfterSender) return "waiting";
  return metric < Metric::StalledSend ? "late_sender" : "other_waiting";
}

/// What the measures share.
struct CellIndex {
  std::vector<PathId> paths;  ///< By the outcome's: the profile's, or else the nearest caller that it has.
  std::vector<std::vector<const waits::Cell*>> by_rank;

  CellIndex(const Definitions& definitions, const waits::Outcome& outcome, const CallTree& tree)
      : paths{CallTree{tree}.add_all(outcome.tree)}, by_rank(definitions.processes.size()) {
    for (PathId path = 1; path < paths.size(); ++path) {
      if (paths[path] >= tree.size()) paths[path] = paths[outcome.tree[path].parent];
    }
    for (std::size_t location = 0; location < outcome.threads.size(); ++location) {
      for (const waits::Cell& cell : outcome.threads[location].cells) {
        const bool is_in_profile = cell.metric >= Metric::Visits && cell.metric <= Metric::Busy;
        if (!is_in_profile && paths[cell.spot.path] != CallTree::kTop)
          by_rank[definitions.locations[location].rank].push_back(&cell);
      }
    }
  }

  void give(const MetricSet& metrics, std::uint32_t rank, const Measure::Take& take) const {
    for (const auto& cells : rank == kNone ? std::span{by_rank} : std::span{by_rank}.subspan(rank, 1)) {
      for (const waits::Cell* cell : cells) {
        // Whole nanoseconds are short to write, and add up without a remainder.
        if (metrics[number_of(cell->metric)]) take(paths[cell->spot.path], std::round(cell->value));
      }
    }
  }
};

}  // namespace

std::vector<Measure> wait_measures(const Definitions& definitions, const waits::Outcome& outcome,
                                   const CallTree& tree) {
  const auto index = std::make_shared<const CellIndex>(definitions, outcome, tree);
  const std::array totals = explain::metric_totals(outcome);
  MetricSet present;
  for (std::size_t metric = 0; metric < totals.size(); ++metric) present[metric] = totals[metric] > 0;
  std::vector<Measure> measures;
  const auto add = [&](const MetricSet& metrics, Measure measure) {
    if ((metrics & present).none()) return;
    measure.unit = "time";
    measure.values = [index, metrics](std::uint32_t rank, const Measure::Take& take) {
      index->give(metrics, rank, take);
    };
    measures.push_back(std::move(measure));
  };
  const auto add_one = [&](std::size_t metric, const char* parent, const char* help) {
    const explain::MetricName name = explain::name_of(static_cast<Metric>(metric));
    add(metrics_from(metric, 1), {.key = name.key, .parent = parent, .name = name.title, .help = help});
  };

  const std::size_t first_other = number_of(Metric::StalledSend);
  add(metrics_from(first_other, number_of(Metric::IdleThreads) - first_other),
      {.key = "other_waiting",
       .name = "Other lost time",
       .help = "Time in MPI calls that is not due to a late partner."});
  const std::size_t first_of_threads = number_of(waits::metric_of(waits::WaitKind::AtThreadBarrier));
  add(metrics_from(first_of_threads,
                   number_of(waits::metric_of(waits::WaitKind::InJoin)) + 1 - first_of_threads),
      {.key = "thread_waiting",
       .name = "Waiting among threads",
       .help = "Time in which a thread waited for another of its rank."});
  for (std::size_t metric = 0; metric < explain::kWaitMetrics; ++metric)
    add_one(metric, parent_of(static_cast<Metric>(metric)), kWaitHelp[metric]);

  // As among the causes, the wait at MPI_Finalize is left out.
  static_assert(static_cast<std::size_t>(waits::WaitKind::AtFinalize) + 1 == waits::kWaitKinds);
  constexpr std::size_t kCaused = waits::kWaitKinds - 1;
  const MetricSet direct = metrics_from(number_of(Metric::FirstShortTerm), kCaused);
  const MetricSet indirect = metrics_from(number_of(Metric::FirstLongTerm), kCaused);
  add(direct | indirect,
      {.key = "delay",
       .name = "Delay costs",
       .help = "The waiting that a call path caused on other ranks, before MPI_Finalize."});
  add(direct, {.key = "short_term",
               .parent = "delay",
               .name = "Short-term",
               .help = "The waiting that it caused directly."});
  add(indirect, {.key = "long_term",
                 .parent = "delay",
                 .name = "Long-term",
                 .help = "The waiting that those who waited passed on."});
  for (std::size_t kind = 0; kind < kCaused; ++kind) {
    const explain::MetricName wait = explain::name_of(static_cast<Metric>(kind));
    for (const auto& [first, parent] :
         {std::pair{Metric::FirstShortTerm, "short_term"}, std::pair{Metric::FirstLongTerm, "long_term"}}) {
      add(metrics_from(number_of(first) + kind, 1), {.key = parent + wait.key,
                                                     .parent = parent,
                                                     .name = wait.title,
                                                     .help = "The waiting of this kind that it caused."});
    }
  }
  add_one(number_of(Metric::CriticalPath), "", "The chain of work that decides how long the run takes.");
  add_one(number_of(Metric::CriticalImbalance), "",
          "The time on the critical path beyond the mean over the ranks.");
  return measures;
}

}  // namespace tracefold::page
