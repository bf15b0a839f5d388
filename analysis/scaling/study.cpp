#include "analysis/scaling/study.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/scaling/region_times.hpp"
#include "format/run_files.hpp"
#include "model/support/error.hpp"

namespace tracefold::scaling {
namespace {

using comparing::Key;
using comparing::MeasuredRun;
using comparing::RegionKeys;

/// Reads runs, and keeps only the first of each size, so that repeats take no memory.
class RunShelf {
 public:
  RunSummary summary_of(const std::string& name) {
    // One job that hit its time limit must not cost the whole sweep, even before it is recovered.
    if (unfinished_directory(name)) return {.name = name, .complete = false};
    MeasuredRun run{name};
    RunSummary summary = run.summary;
    first_by_size_.try_emplace({summary.ranks, summary.workers}, std::move(run));
    return summary;
  }

  /// Once for each size.
  MeasuredRun take(const RunSummary& run) {
    const auto kept = first_by_size_.extract({run.ranks, run.workers});
    return kept.mapped().summary.name == run.name ? std::move(kept.mapped()) : MeasuredRun{run.name};
  }

 private:
  std::map<std::pair<std::size_t, std::size_t>, MeasuredRun> first_by_size_;
};

/// Takes a pass over the events if they have timestamps. Nothing for a profile alone.
std::optional<Analysis> analysis_of_trace(const RunSummary& run) {
  if (find_run_file(run.name, {FileKind::Folded, FileKind::Otf2, FileKind::Profile}).kind ==
      FileKind::Profile)
    return std::nullopt;
  SoloTeam alone;
  Analysis analysis = Analyzer{run.name}.run(alone);
  if (analysis.definitions.processes.size() != run.ranks)
    throw Error{run.name + ": its profile and its trace have different numbers of ranks"};
  return analysis;
}

/// Names alone do not tell, since some programs are built once for each size.
void check_programs(Study& study, std::span<const MeasuredRun> runs, const RegionKeys& keys) {
  const auto functions_of = [&](std::size_t index) {
    std::set<Key> functions;
    for (PathId path = 1; path < runs[index].tree().size(); ++path) {
      const Paradigm paradigm = runs[index].region_at(path).paradigm;
      if (!runs[index].is_program(path) && (comparing::is_function(paradigm) || paradigm == Paradigm::User))
        functions.insert(keys.at(index, path));
    }
    return functions;
  };
  const std::set<Key> first = functions_of(0);
  for (std::size_t index = 1; index < runs.size(); ++index) {
    const std::set<Key> own = functions_of(index);
    const auto shared =
        static_cast<std::size_t>(std::ranges::count_if(own, [&](Key key) { return first.contains(key); }));
    const std::size_t fewer = std::min(own.size(), first.size());
    const RunSummary& a = runs.front().summary;
    const RunSummary& b = runs[index].summary;
    if (fewer == 0 || 2 * shared > fewer) continue;
    const std::string sign = a.name + " and " + b.name + " have few functions in common";
    if (a.program != b.program) throw Error{sign + ", and other names: they are of different programs"};
    study.warnings.push_back(sign + ", and may be of different programs");
  }
}

void add_regions(Study& study, std::span<const MeasuredRun> runs, const RegionKeys& keys) {
  for (Key key = 0; key < keys.size(); ++key) study.regions.push_back({keys.region(key)});
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const std::vector<double> times = region_times(runs[index], keys, index);
    for (Key key = 0; key < keys.size(); ++key) study.regions[key].seconds.push_back(times[key]);
    study.points[index].has_estimated_regions = runs[index].certainty() != reporting::Certainty::Exact;
  }
  std::erase_if(study.regions,
                [](const RegionScaling& region) { return std::ranges::max(region.seconds) == 0; });
  std::ranges::stable_sort(study.regions, std::greater{}, [&](const RegionScaling& region) {
    return study.lost_seconds(region, runs.size() - 1);
  });
  study.notes.insert(study.notes.end(), keys.notes().begin(), keys.notes().end());
}

void add_factors(Study& study, std::span<const MeasuredRun> runs) {
  std::optional<Usage> baseline;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    std::optional<Analysis> analysis;
    try {
      analysis = analysis_of_trace(runs[index].summary);
    } catch (const Error& error) {
      // The times may come from a profile beside a damaged trace.
      study.warnings.push_back(std::string{"some POP factors are not known: "} + error.what());
    }
    const Usage usage = usage_of(runs[index], analysis);
    if (!baseline) baseline = usage;
    Point& point = study.points[index];
    point.factors = factors_of(usage, *baseline, study.is_weak ? point.scale : 1);
  }
}

void add_fits(Study& study) {
  std::vector<Sample> samples;
  for (const Point& point : study.points) {
    if (point.scale > 1) samples.push_back({point.scale, point.speedup()});
  }
  for (const Law law : {Law::Amdahl, Law::Gustafson}) {
    if (const std::optional<Fit> fit = fit_of(law, samples)) study.fits.push_back(*fit);
  }
  if (study.is_weak) std::ranges::reverse(study.fits);
}

void add_notes(Study& study) {
  const auto note_if = [&study](const auto& applies, const char* note) {
    if (std::ranges::any_of(study.points, applies)) study.notes.emplace_back(note);
  };
  if (study.counts_threads())
    study.notes.emplace_back(
        "The threads of a rank differ between the runs, so the scale is that of all threads.");
  const auto is_named_code = [](const RegionScaling& each) {
    return comparing::is_function(each.region.paradigm);
  };
  if (std::ranges::none_of(study.regions, is_named_code))
    study.notes.emplace_back(
        "To see which functions scale, build with the compiler wrapper or set TRACEFOLD_SAMPLING.");
  note_if([](const Point& point) { return point.has_estimated_regions; },
          "From histograms, a region's time on the slowest rank is an estimate.");
  note_if(
      [](const Point& point) { return point.run().threads > point.run().ranks && !point.factors.parallel; },
      "Most POP factors of a run with threads need TRACEFOLD_MODE=folded TRACEFOLD_TIMING=exact.");
  note_if([](const Point& point) { return point.factors.parallel && !point.factors.transfer; },
          "Serialisation and transfer need TRACEFOLD_MODE=folded TRACEFOLD_TIMING=exact.");
}

}  // namespace

bool Study::counts_threads() const {
  const RunSummary& first = baseline().run();
  return std::ranges::any_of(points, [&first](const Point& point) {
    return point.run().workers * first.ranks != first.workers * point.run().ranks;
  });
}

double Study::processors(const Point& point) const {
  return static_cast<double>(counts_threads() ? point.run().workers : point.run().ranks);
}

double Study::ideal_seconds(const RegionScaling& region, std::size_t point) const {
  return region.seconds.front() / (is_weak ? 1 : points[point].scale);
}

std::span<const RegionScaling> Study::worst_regions() const {
  constexpr double kLeastLoss = 0.001;
  const auto end = std::ranges::find_if(regions, [this](const RegionScaling& region) {
    return lost_seconds(region, points.size() - 1) < kLeastLoss * points.back().time.median;
  });
  return {regions.begin(), end};
}

Study study_of(const std::vector<std::string>& runs, bool is_weak) {
  Study study{.is_weak = is_weak};
  RunShelf shelf;
  std::vector<RunSummary> summaries;
  summaries.reserve(runs.size());
  for (const std::string& run : runs) summaries.push_back(shelf.summary_of(run));
  const std::vector<Repeats> sizes = repeats_in(summaries, study.warnings);
  std::ranges::move(doubts_about(sizes, is_weak), std::back_inserter(study.warnings));
  std::vector<MeasuredRun> typical;
  for (const Repeats& size : sizes) {
    Point& point = study.points.emplace_back(Point{size, size.spread(&RunSummary::net_seconds)});
    point.scale =
        static_cast<double>(point.run().workers) / static_cast<double>(study.baseline().run().workers);
    point.ideal = study.baseline().time.median / (is_weak ? 1 : point.scale);
    typical.push_back(shelf.take(point.run()));
  }
  const RegionKeys keys{typical};
  check_programs(study, typical, keys);
  add_regions(study, typical, keys);
  add_factors(study, typical);
  add_fits(study);
  add_notes(study);
  return study;
}

}  // namespace tracefold::scaling
