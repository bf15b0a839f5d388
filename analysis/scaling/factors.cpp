#include "analysis/scaling/factors.hpp"

#include <algorithm>
#include <numeric>

#include "model/support/text.hpp"

namespace tracefold::scaling {
namespace {

/// By path: the MPI calls and all inside them, but for those that start and end MPI.
std::vector<bool> paths_in_mpi(const comparing::MeasuredRun& run) {
  std::vector<bool> is_mpi(run.tree().size());
  for (PathId path = 1; path < is_mpi.size(); ++path) {
    is_mpi[path] = !run.is_program(path) && !run.is_start_or_end[path] &&
                   (is_mpi[run.tree()[path].parent] || run.region_at(path).paradigm == Paradigm::Mpi);
  }
  return is_mpi;
}

/// Of the first counter that has one of these names, which are in lower case.
std::optional<double> count_outside_mpi(const comparing::MeasuredRun& run,
                                        std::initializer_list<std::string_view> names) {
  const std::vector<std::string>& counters = run.report.definitions.counters;
  const auto counter = std::ranges::find_if(
      counters, [&](const std::string& name) { return std::ranges::count(names, lower_case(name)) > 0; });
  if (counter == counters.end()) return std::nullopt;
  const reporting::Metric metric =
      reporting::kFirstCounter + static_cast<std::size_t>(counter - counters.begin());
  const reporting::Values counts = run.report.profile.total(metric, reporting::Scope::Exclusive);
  const reporting::Sum count = std::accumulate(counts.begin() + 1, counts.end(), reporting::Sum{}) -
                               comparing::sum_where(paths_in_mpi(run), counts) -
                               comparing::sum_where(run.is_start_or_end, counts);
  return count > 0 ? std::optional{static_cast<double>(count)} : std::nullopt;
}

/// By rank, the first thread's part of the net time outside MPI. Empty if the files do not tell.
std::vector<double> useful_by_rank(const comparing::MeasuredRun& run,
                                   const std::optional<Analysis>& analysis) {
  using namespace reporting;
  std::vector<double> useful = run.net_seconds_by_rank;
  const std::vector<Location>& locations =
      (analysis ? analysis->definitions : run.report.definitions).locations;
  if (run.summary.threads == run.summary.ranks && run.certainty() == Certainty::Exact) {
    const std::vector<bool> is_mpi = paths_in_mpi(run);
    for (std::uint32_t rank = 0; rank < useful.size(); ++rank)
      useful[rank] -=
          seconds_of(comparing::sum_where(is_mpi, run.report.profile.of_rank(rank, kTime, Scope::Exclusive)));
  } else if (std::ranges::max(locations, {}, &Location::mpi_span).mpi_span > 0) {
    for (const Location& location : locations)
      useful[location.rank] -= location.thread == 0 ? to_seconds(location.mpi_time) : 0;
  } else if (analysis && analysis->waits) {
    useful = analysis->efficiency.useful;
    for (double& seconds : useful) seconds += run.summary.net_seconds - analysis->efficiency.span;
  } else {
    return {};
  }
  for (double& seconds : useful) seconds = std::max(seconds, 0.0);
  return useful;
}

double mean_useful_of(const comparing::MeasuredRun& run) {
  using namespace reporting;
  const double net = std::accumulate(run.net_seconds_by_rank.begin(), run.net_seconds_by_rank.end(), 0.0);
  const Sum mpi = comparing::sum_where(paths_in_mpi(run), run.report.profile.total(kTime, Scope::Exclusive));
  return std::max(net - seconds_of(mpi), 0.0) / static_cast<double>(run.summary.ranks);
}

/// An analysis leaves out the recorder's pauses and all before MPI_Init. Those would take as long on an ideal
/// network, and workers are idle in them.
void extend_from(const Efficiency& analyzed, std::size_t workers, Efficiency& whole) {
  const double rest = whole.span - analyzed.span;
  if (analyzed.ideal) whole.ideal = *analyzed.ideal + rest;
  whole.threads = analyzed.threads;
  if (!whole.threads) return;
  whole.threads->available += static_cast<double>(workers) * rest;
  whole.threads->work += (whole.mean_useful() - analyzed.mean_useful()) * static_cast<double>(whole.ranks());
}

/// Summed over ranks and threads.
std::optional<double> useful_seconds(const Usage& run) {
  const Efficiency& efficiency = run.efficiency;
  if (run.has_workers) return efficiency.hybrid() ? std::optional{efficiency.threads->work} : std::nullopt;
  if (!efficiency.factors().parallel) return std::nullopt;
  return efficiency.mean_useful() * static_cast<double>(efficiency.ranks());
}

}  // namespace

Usage usage_of(const comparing::MeasuredRun& run, const std::optional<Analysis>& analysis) {
  const comparing::RunSummary& summary = run.summary;
  Usage usage{.efficiency = {summary.net_seconds, useful_by_rank(run, analysis)},
              .has_workers = summary.workers > summary.ranks};
  if (usage.efficiency.useful.empty() && summary.threads == summary.ranks) {
    usage.efficiency.useful.assign(summary.ranks, mean_useful_of(run));
    usage.knows_each_rank = false;
  }
  if (analysis) extend_from(analysis->efficiency, summary.workers, usage.efficiency);
  // A worker also counts while it spins.
  if (usage.has_workers) return usage;
  usage.instructions = count_outside_mpi(run, {"papi_tot_ins", "perf::instructions", "instructions"});
  usage.cycles = count_outside_mpi(run, {"papi_tot_cyc", "perf::cycles", "cycles", "cpu-cycles"});
  return usage;
}

Factors factors_of(const Usage& run, const Usage& baseline, double work) {
  const Efficiency::Factors mpi = run.efficiency.factors();
  Factors factors{.parallel = run.has_workers ? std::nullopt : mpi.parallel,
                  .load_balance = run.knows_each_rank ? mpi.load_balance : std::nullopt,
                  .communication = run.knows_each_rank ? mpi.communication : std::nullopt,
                  .serialisation = mpi.serialisation,
                  .transfer = mpi.transfer};
  if (const std::optional<Efficiency::Hybrid> hybrid = run.efficiency.hybrid(); hybrid && run.has_workers) {
    factors.parallel = hybrid->parallel;
    factors.threads = hybrid->threads;
  }
  const std::optional<double> useful = useful_seconds(run);
  const std::optional<double> useful_before = useful_seconds(baseline);
  if (!useful || !useful_before) return factors;
  factors.computation = work * *useful_before / *useful;
  factors.global = *factors.parallel * *factors.computation;
  if (!run.instructions || !baseline.instructions) return factors;
  factors.instructions = work * *baseline.instructions / *run.instructions;
  if (!run.cycles || !baseline.cycles) return factors;
  factors.ipc = (*run.instructions / *run.cycles) / (*baseline.instructions / *baseline.cycles);
  factors.frequency = (*run.cycles / *useful) / (*baseline.cycles / *useful_before);
  return factors;
}

}  // namespace tracefold::scaling
