#include "analysis/scaling/factors.hpp"

#include <algorithm>

#include "model/text.hpp"

namespace tracefold::scaling {
namespace {

/// Of the first counter that has one of these names, which are in lower case.
std::optional<double> count_outside_mpi(const comparing::MeasuredRun& run,
                                        std::initializer_list<std::string_view> names) {
  const std::vector<std::string>& counters = run.report.definitions.counters;
  const auto counter = std::ranges::find_if(
      counters, [&](const std::string& name) { return std::ranges::count(names, lower_case(name)) > 0; });
  if (counter == counters.end()) return std::nullopt;
  std::vector<bool> is_useful(run.tree().size(), true);
  for (PathId path = 1; path < is_useful.size(); ++path) {
    is_useful[path] = run.is_program(path) ||
                      (is_useful[run.tree()[path].parent] && run.region_at(path).paradigm != Paradigm::Mpi);
  }
  const reporting::Metric metric =
      reporting::kFirstCounter + static_cast<std::size_t>(counter - counters.begin());
  const reporting::Sum count =
      comparing::sum_where(is_useful, run.report.profile.total(metric, reporting::Scope::Exclusive));
  return count > 0 ? std::optional{static_cast<double>(count)} : std::nullopt;
}

/// Summed over ranks and threads.
std::optional<double> useful_seconds(const Usage& run) {
  const Efficiency& efficiency = run.efficiency;
  if (run.has_workers) return efficiency.hybrid() ? std::optional{efficiency.threads->work} : std::nullopt;
  if (!efficiency.factors().parallel) return std::nullopt;
  return efficiency.mean_useful() * static_cast<double>(efficiency.ranks());
}

}  // namespace

Usage usage_of(const comparing::MeasuredRun& run) {
  SoloTeam alone;
  Usage usage{Analyzer{run.summary.name}.run(alone).efficiency, run.summary.workers > run.summary.ranks};
  // A worker also counts while it spins.
  if (usage.has_workers) return usage;
  usage.instructions = count_outside_mpi(run, {"papi_tot_ins", "perf::instructions", "instructions"});
  usage.cycles = count_outside_mpi(run, {"papi_tot_cyc", "perf::cycles", "cycles", "cpu-cycles"});
  return usage;
}

Factors factors_of(const Usage& run, const Usage& baseline, double work) {
  const Efficiency::Factors mpi = run.efficiency.factors();
  Factors factors{.parallel = run.has_workers ? std::nullopt : mpi.parallel,
                  .load_balance = mpi.load_balance,
                  .communication = mpi.communication,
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
