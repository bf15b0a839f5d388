#include "analysis/explain/from_totals.hpp"

#include <algorithm>

#include "analysis/events/left_out.hpp"
#include "analysis/events/mpi_time.hpp"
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
    if (location.thread != 0 || is_left_out(definitions, location)) continue;
    const Nanoseconds span = location.mpi_span != 0 ? location.mpi_span : location.duration;
    const Nanoseconds unpaused = span - std::min(span, location.paused);
    efficiency.useful[location.rank] = to_seconds(unpaused - std::min(unpaused, location.mpi_time));
    efficiency.span = std::max(efficiency.span, to_seconds(unpaused));
  }
  return efficiency;
}

/// A profile does not know when something happened, so it cannot leave out what comes before MPI_Init.
Efficiency efficiency_from_profile(const Report& report) {
  Efficiency efficiency;
  for (const auto [application, mpi] : reporting::shares_by_rank(report.definitions, report.profile)) {
    efficiency.useful.push_back(application > 0 ? reporting::seconds_of(application - mpi) : -1);
    efficiency.span = std::max(efficiency.span, reporting::seconds_of(application));
  }
  return efficiency;
}

/// It has no factors, but says what a finding is a part of.
Efficiency span_alone(const Definitions& definitions) {
  return {.span = to_seconds(definitions.wall_time()),
          .useful = std::vector<double>(definitions.processes.size())};
}

void set_efficiency(Analysis& analysis, const Report& report, bool is_folded) {
  const Definitions& definitions = report.definitions;
  if (is_folded) {
    analysis.efficiency = efficiency_from_spans(definitions);
  } else if (definitions.locations.size() > definitions.processes.size()) {
    analysis.efficiency = span_alone(definitions);
    analysis.notes.emplace_back("The efficiencies of a run with threads need a trace.");
  } else {
    analysis.efficiency = efficiency_from_profile(report);
    analysis.notes.emplace_back(
        "These efficiencies include the time before MPI_Init and after MPI_Finalize.");
    if (report.profile.certainty_by_rank(reporting::kTime) == reporting::Certainty::Estimated)
      analysis.notes.emplace_back("They are estimates, since the ranks' times come from histograms.");
  }
}

/// The call path in which that rank is furthest above the mean.
PathId largest_excess(const Report& report, std::size_t ranks, std::uint32_t rank) {
  const reporting::Values own = report.profile.of_rank(rank, reporting::kTime, Scope::Exclusive);
  const reporting::Values all = report.profile.total(reporting::kTime, Scope::Exclusive);
  const CallTree& tree = report.profile.tree();
  std::pair<double, PathId> largest{0, CallTree::kTop};
  for (PathId path = 1; path < tree.size(); ++path) {
    if (is_mpi_time(report.definitions, tree, path)) continue;
    const double mean = reporting::seconds_of(all[path]) / static_cast<double>(ranks);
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
  set_efficiency(analysis, report, folded != nullptr);
  if (folded != nullptr && !folded->has_timestamps())
    analysis.effort = naming_file(file.path, [&] { return effort_without_timestamps(*folded); });
  find_load_imbalance(
      analysis.efficiency, {report.definitions, report.profile.tree()},
      [&](std::uint32_t rank) { return largest_excess(report, analysis.efficiency.ranks(), rank); },
      analysis.findings);
  find_preemption(analysis, report);
  return analysis;
}

}  // namespace tracefold::explain
