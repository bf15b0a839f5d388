#include "analysis/explain/from_totals.hpp"

#include <algorithm>

#include "analysis/explain/findings.hpp"
#include "analysis/explain/preemption.hpp"
#include "analysis/explain/wording.hpp"
#include "analysis/report/report.hpp"
#include "format/tfold/reader.hpp"

namespace tracefold::explain {
namespace {

using reporting::Scope;

Efficiency efficiency_from_spans(const Definitions& definitions) {
  Efficiency efficiency{.useful = std::vector<double>(definitions.processes.size(), -1)};
  for (const Location& location : definitions.locations) {
    if (location.thread != 0) continue;
    const Nanoseconds span = location.mpi_span != 0 ? location.mpi_span : location.duration;
    const Nanoseconds unpaused = span - std::min(span, location.paused);
    efficiency.useful[location.rank] = to_seconds(unpaused - std::min(unpaused, location.mpi_time));
    efficiency.span = std::max(efficiency.span, to_seconds(unpaused));
  }
  return efficiency;
}

/// An MPI call, or the library's I/O in one.
bool is_mpis(const Report& report, PathId path) {
  const CallTree& tree = report.profile.tree();
  const auto paradigm_of = [&](PathId own) { return report.definitions.regions[tree[own].region].paradigm; };
  const bool is_inner_io = paradigm_of(path) == Paradigm::Io && tree[path].parent != CallTree::kTop;
  return paradigm_of(is_inner_io ? tree[path].parent : path) == Paradigm::Mpi;
}

/// A profile does not know when something happened, so it cannot leave out what comes before MPI_Init.
Efficiency efficiency_from_profile(const Report& report) {
  Efficiency efficiency;
  const CallTree& tree = report.profile.tree();
  for (std::uint32_t rank = 0; rank < report.definitions.processes.size(); ++rank) {
    const reporting::Values times = report.profile.of_rank(rank, reporting::kTime, Scope::Exclusive);
    double useful = 0;
    double span = 0;
    for (PathId path = 1; path < tree.size(); ++path) {
      const Region& region = report.definitions.regions[tree[path].region];
      if (region.name == "MPI_Init" || region.name == "MPI_Init_thread" || region.name == "MPI_Finalize")
        continue;
      span += reporting::seconds_of(times[path]);
      if (!is_mpis(report, path)) useful += reporting::seconds_of(times[path]);
    }
    efficiency.useful.push_back(span > 0 ? useful : -1);
    efficiency.span = std::max(efficiency.span, span);
  }
  return efficiency;
}

/// The call path in which that rank is furthest above the mean.
PathId largest_excess(const Report& report, std::uint32_t rank) {
  const reporting::Values own = report.profile.of_rank(rank, reporting::kTime, Scope::Exclusive);
  const reporting::Values all = report.profile.total(reporting::kTime, Scope::Exclusive);
  const CallTree& tree = report.profile.tree();
  std::pair<double, PathId> largest{0, CallTree::kTop};
  for (PathId path = 1; path < tree.size(); ++path) {
    if (is_mpis(report, path)) continue;
    const double mean = reporting::seconds_of(all[path]) / double(report.definitions.processes.size());
    largest = std::max(largest, {reporting::seconds_of(own[path]) - mean, path});
  }
  return largest.second;
}

}  // namespace

Analysis analysis_from_totals(const RunFile& file, tfold::Reader* folded) {
  const Report report = report_on(file.path);
  Analysis analysis{.definitions = report.definitions};
  analysis.needs_exact_timing.emplace_back(
      "Wait states, their causes, the critical path, and the serialisation and transfer efficiencies need "
      "timestamps, as do most findings. Record with TRACEFOLD_MODE=folded TRACEFOLD_TIMING=exact.");
  if (has_thread_events(report.definitions)) {
    analysis.needs_exact_timing.emplace_back(
        "So do the waiting and idleness of threads. Efficiencies without them are those of MPI alone.");
  }
  if (folded != nullptr) {
    analysis.efficiency = efficiency_from_spans(report.definitions);
    if (!folded->has_timestamps())
      analysis.effort = naming_file(file.path, [&] { return effort_without_timestamps(*folded); });
  } else if (report.definitions.locations.size() > report.definitions.processes.size()) {
    analysis.notes.emplace_back("The efficiencies of a run with threads need a trace.");
  } else {
    analysis.efficiency = efficiency_from_profile(report);
    analysis.notes.emplace_back(
        "These efficiencies include the time before MPI_Init and after MPI_Finalize.");
  }
  find_load_imbalance(
      analysis.efficiency, {report.definitions, report.profile.tree()},
      [&report](std::uint32_t rank) { return largest_excess(report, rank); }, analysis.findings);
  find_preemption(analysis, report);
  return analysis;
}

}  // namespace tracefold::explain
