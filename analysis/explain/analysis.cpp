#include "analysis/explain/analysis.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include "analysis/events/left_out.hpp"
#include "analysis/events/mpi_time.hpp"
#include "analysis/explain/findings.hpp"
#include "analysis/explain/from_totals.hpp"
#include "analysis/explain/preemption.hpp"
#include "analysis/explain/sums.hpp"
#include "analysis/text/units.hpp"
#include "format/tfold/reader.hpp"
#include "model/markers.hpp"
#include "model/thread_operations.hpp"

namespace tracefold {
namespace {

/// Each location of an OTF2 archive is a file, and they are read side by side.
void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// While recording is off, workers only seem idle. That time counts as work, as the first thread's does.
void excuse_unrecorded_workers(const Definitions& definitions, waits::Outcome& outcome) {
  for (waits::ThreadResult& thread : outcome.threads) {
    std::erase_if(thread.cells, [&](const waits::Cell& cell) {
      const bool is_off = cell.metric == waits::Metric::IdleThreads && cell.spot.path != CallTree::kTop &&
                          definitions.regions[outcome.tree[cell.spot.path].region].name == kOffRegion;
      if (is_off) thread.figures.threads.work += cell.value;
      return is_off;
    });
  }
}

/// The first threads and the OpenMP workers could work all the time, and any others while they live.
std::optional<Efficiency::Threads> thread_sums_from(const Definitions& definitions,
                                                    const waits::Outcome& outcome,
                                                    const Efficiency& efficiency) {
  if (!has_thread_events(definitions)) return std::nullopt;
  Efficiency::Threads sums;
  for (std::size_t each = 0; each < definitions.locations.size(); ++each) {
    const Location& location = definitions.locations[each];
    if (location.thread != 0 || efficiency.useful[location.rank] < 0) continue;
    const waits::ThreadSums& own = outcome.threads[each].figures.threads;
    const bool is_alone =
        each + 1 == definitions.locations.size() || definitions.locations[each + 1].thread == 0;
    sums.available += (1.0 + own.workers) * efficiency.span + explain::seconds_from(own.of_others);
    sums.work += is_alone ? efficiency.useful[location.rank] : explain::seconds_from(own.work);
    sums.for_team += explain::seconds_from(own.for_team);
    for (const auto& [metric, spot, value] : outcome.threads[each].cells) {
      if (metric == waits::Metric::IdleThreads && spot.path != CallTree::kTop &&
          !is_mpi_time(definitions, outcome.tree, spot.path))
        sums.idle += explain::seconds_from(value);
    }
  }
  return sums;
}

Efficiency efficiency_from(const Definitions& definitions, const waits::Outcome& outcome) {
  Efficiency efficiency{.useful = std::vector<double>(definitions.processes.size(), -1), .ideal = 0};
  for (std::size_t each = 0; each < definitions.locations.size(); ++each) {
    const Location& location = definitions.locations[each];
    if (location.thread != 0 || is_left_out(definitions, location)) continue;
    const waits::Figures& figures = outcome.threads[each].figures;
    efficiency.useful[location.rank] = explain::seconds_from(figures.useful);
    efficiency.span = std::max(efficiency.span, explain::seconds_from(figures.span));
    efficiency.ideal = std::max(*efficiency.ideal, explain::seconds_from(figures.ideal));
  }
  std::vector<double> communicating(definitions.processes.size());
  for (std::size_t each = 0; each < definitions.locations.size(); ++each) {
    const waits::Figures& figures = outcome.threads[each].figures;
    if (figures.communicates)
      communicating[definitions.locations[each].rank] += explain::seconds_from(figures.span);
  }
  for (const double sum : communicating) efficiency.in_more_threads += std::max(sum - efficiency.span, 0.0);
  efficiency.threads = thread_sums_from(definitions, outcome, efficiency);
  return efficiency;
}

/// Nothing unless such calls take a part of the run that would be worth a finding.
std::optional<std::string> note_on_unexamined(const explain::Evidence& evidence) {
  explain::Contest<waits::Spot> calls;
  for (const waits::ThreadResult& thread : evidence.outcome.threads) {
    for (const auto& [metric, spot, value] : thread.cells) {
      if (metric == waits::Metric::Unexamined) calls.add(spot.path, spot, explain::seconds_from(value));
    }
  }
  if (calls.total() <= explain::kLeastFinding * evidence.whole) return std::nullopt;
  return fmt::format(
      "MPI calls in which the trace does not show any waiting take {}, chiefly {}. They count as transfer, "
      "and can be on the critical path.",
      duration_text(calls.total()), evidence.words.call(calls.winner()));
}

std::vector<std::string> notes_on_search(const explain::Evidence& evidence) {
  const waits::Figures sum = explain::summed_figures(evidence.outcome);
  std::vector<std::string> notes;
  if (std::optional<std::string> note = note_on_unexamined(evidence)) notes.push_back(std::move(*note));
  if (evidence.efficiency.in_more_threads > 0) {
    notes.emplace_back(
        "Several threads of a rank communicate. Waits are those of all, but the efficiencies of MPI are "
        "those of first threads, which count their waiting for other threads as work.");
  }
  if (!evidence.definitions.run.complete)
    notes.emplace_back(
        "A thread that did not reach MPI_Finalize counts until its last finished communication.");
  if (sum.corrections > 0) {
    notes.push_back(fmt::format(
        "The clocks disagree. Calls that seemed to end before their partner began were moved, by up to {}: "
        "{}.",
        duration_text(explain::seconds_from(sum.largest_correction)), count_text(sum.corrections)));
  }
  if (sum.unmatched_ends + sum.unmatched_collectives > 0) {
    notes.push_back(fmt::format(
        "The trace lacks the other end of some communication, so waiting in it is not counted. Sends and "
        "receives: {}. Collective calls: {}.",
        count_text(sum.unmatched_ends), count_text(sum.unmatched_collectives)));
  }
  return notes;
}

}  // namespace

bool has_thread_events(const Definitions& definitions) {
  return definitions.locations.size() > definitions.processes.size() &&
         std::ranges::any_of(definitions.regions,
                             [](const Region& each) { return is_threading(each.paradigm); });
}

Analysis analysis_of(const Definitions& definitions, waits::Outcome outcome) {
  excuse_unrecorded_workers(definitions, outcome);
  Analysis analysis{.definitions = definitions,
                    .efficiency = efficiency_from(definitions, outcome),
                    .effort = combine_effort(definitions, outcome.efforts)};
  outcome.efforts.clear();
  const explain::Evidence evidence{
      definitions, outcome, analysis.efficiency, {definitions, outcome.tree}, analysis.efficiency.whole()};
  analysis.notes = notes_on_search(evidence);
  analysis.findings = explain::findings_from(evidence, *analysis.effort);
  analysis.waits = std::move(outcome);
  return analysis;
}

Analyzer::Analyzer(const std::filesystem::path& run)
    : trace_{find_run_file(run, {FileKind::Folded, FileKind::Otf2, FileKind::Profile}), nullptr} {
  if (trace_.file.kind == FileKind::Profile) return;
  allow_many_open_files();
  trace_ = open_trace_preferring_timestamps(run, otf2::Detail::Requests);
}

bool Analyzer::has_timestamps() const {
  return trace_.events && trace_.events->has_timestamps() &&
         !trace_.events->definitions().run.warns_that(kSynthesizedWarning);
}

void Analyzer::require_timestamps() const {
  if (!has_timestamps()) {
    throw Error{
        trace_.file.path.string() +
        ": it has no measured timestamps; record with TRACEFOLD_TIMING=exact or TRACEFOLD_MODE=trace"};
  }
}

Analysis Analyzer::run(Team& team) {
  auto* const folded = dynamic_cast<tfold::Reader*>(trace_.events.get());
  if (!has_timestamps())
    return team.is_root() ? explain::analysis_from_totals(trace_.file, folded) : Analysis{};
  waits::Outcome outcome = naming_file(trace_.file.path, [&] { return waits::search(team, *trace_.events); });
  if (!team.is_root()) return {};
  Analysis analysis = analysis_of(trace_.events->definitions(), std::move(outcome));
  naming_file(trace_.file.path, [&] { explain::find_preemption(analysis, *trace_.events); });
  update_facts(trace_.file, analysis.definitions.run);
  if (folded != nullptr && folded->timing().bound > 0) {
    analysis.notes.push_back(fmt::format("Each timestamp may be off by {}, and each wait by twice that.",
                                         duration_text(to_seconds(folded->timing().bound))));
  }
  return analysis;
}

}  // namespace tracefold
