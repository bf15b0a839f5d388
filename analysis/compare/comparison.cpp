#include "analysis/compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/error.hpp"
#include "model/text.hpp"

namespace tracefold::comparing {

Comparison::Comparison(MeasuredRun a, MeasuredRun b)
    : runs_{std::move(a), std::move(b)},
      keys_{runs_},
      paired_{pair_paths(runs_, keys_)},
      is_start_or_end_(tree().size()) {
  using namespace reporting;
  for (Metric metric = 0; metric < kFirstCounter; ++metric)
    add_measure(metric_name(run(0).report.definitions, metric), {metric, metric}, metric == kTime ? 1e9 : 1);
  for (const std::size_t side : kSides) {
    const Definitions& definitions = run(side).report.definitions;
    const std::vector<std::string>& others = run(1 - side).report.definitions.counters;
    for (std::size_t index = 0; index < definitions.counters.size(); ++index) {
      const std::string& name = definitions.counters[index];
      const auto other = static_cast<std::size_t>(std::ranges::find(others, name) - others.begin());
      if (other == others.size()) unshared_counters_.push_back(name);
      if (other == others.size() || side == 1) continue;
      add_measure(name, {kFirstCounter + index, kFirstCounter + other},
                  definitions.metrics.is_real(name) ? kPartsOfRealCounter : 1);
    }

    has_[side].resize(tree().size());
    for (PathId own = 0; own < paired_.shared[side].size(); ++own) {
      has_[side][paired_.shared[side][own]] = true;
      if (run(side).is_start_or_end[own]) is_start_or_end_[paired_.shared[side][own]] = true;
    }
    if (run(side).certainty() != Certainty::Exact) continue;
    slowest_[side].resize(tree().size());
    for (std::uint32_t rank = 0; rank < summary(side).ranks; ++rank) {
      const Values own =
          by_shared_path(side, kTime, run(side).report.profile.of_rank(rank, kTime, Scope::Exclusive));
      for (PathId path = 1; path < own.size(); ++path)
        slowest_[side][path] = std::max(slowest_[side][path], own[path]);
    }
  }
}

reporting::Values Comparison::by_shared_path(std::size_t side, reporting::Metric metric,
                                             const reporting::Values& own) const {
  reporting::Values shared(tree().size());
  for (PathId path = 1; path < own.size(); ++path) {
    if (metric != reporting::kVisits || !keys_.is_merged(side, path) ||
        run(side).tree()[path].parent == CallTree::kTop)
      shared[paired_.shared[side][path]] += own[path];
  }
  return shared;
}

void Comparison::add_measure(const std::string& name, Pair<reporting::Metric> metric, double parts) {
  using reporting::Scope;
  Measure& measure = measures_.emplace_back(Measure{name, metric, parts});
  for (const std::size_t side : kSides) {
    measure.exclusive[side] =
        by_shared_path(side, metric[side], run(side).report.profile.total(metric[side], Scope::Exclusive));
    // Like visits, these are now without callees.
    measure.inclusive[side] = in_scope(tree(), reporting::kVisits, Scope::Inclusive, measure.exclusive[side]);
  }
}

const Measure& Comparison::measure(const std::string& name) const {
  std::vector<std::string> names;
  for (const Measure& each : measures_) {
    if (lower_case(each.name) == lower_case(trimmed(name))) return each;
    names.push_back(each.name);
  }
  throw Error{printable(fmt::format("{} and {} do not both have '{}'; they have {}", summary(0).name,
                                    summary(1).name, name, joined(names, ", ")))};
}

Pair<double> Comparison::whole(const Measure& measure) const {
  if (measure.is_time()) return {summary(0).net_seconds, summary(1).net_seconds};
  Pair<double> sums{};
  for (const std::size_t side : kSides) {
    sums[side] = measure.in_units(measure.inclusive[side][PairedPaths::kRoot] -
                                  sum_where(is_start_or_end_, measure.exclusive[side]));
  }
  return sums;
}

Presence Comparison::presence(PathId path) const {
  if (has_[0][path] == has_[1][path]) return Presence::Both;
  return has_[1][path] ? Presence::Added : Presence::Removed;
}

std::vector<std::string> Comparison::names_of(PathId path, std::size_t most) const {
  std::vector<std::string> names{region_at(path).name};
  while ((path = tree()[path].parent) > PairedPaths::kRoot && names.size() <= most)
    names.push_back(names.size() < most ? region_at(path).name : "...");
  std::ranges::reverse(names);
  return names;
}

Pair<double> Comparison::values(const Measure& measure, PathId path, reporting::Scope scope) const {
  const Pair<reporting::Values>& sums =
      scope == reporting::Scope::Exclusive ? measure.exclusive : measure.inclusive;
  Pair<double> values{};
  for (const std::size_t side : kSides)
    values[side] =
        measure.in_units(sums[side][path]) / static_cast<double>(measure.is_time() ? summary(side).ranks : 1);
  return values;
}

std::optional<double> Comparison::slowest(std::size_t side, PathId path) const {
  return slowest_[side].empty() ? std::nullopt : std::optional{reporting::seconds_of(slowest_[side][path])};
}

std::vector<PathId> Comparison::ranked_by(const Measure& measure) const {
  std::vector<PathId> paths(tree().size() - 1);
  std::iota(paths.begin(), paths.end(), 1);
  std::ranges::stable_sort(paths, std::greater{},
                           [&](PathId path) { return std::abs(change_of(values(measure, path))); });
  return paths;
}

std::vector<std::string> Comparison::notes() const {
  const RunSummary& a = summary(0);
  const RunSummary& b = summary(1);
  std::vector<std::string> notes;
  if (a.fingerprint == b.fingerprint && a.threads == b.threads && a.seconds == b.seconds)
    notes.emplace_back("A and B have the same time to the nanosecond, so they seem to be one run.");
  if (size_of(a) != size_of(b))
    notes.push_back(fmt::format("A has {}, and B has {}.", size_of(a), size_of(b)));
  if (!a.program.empty() && !b.program.empty() && a.program != b.program)
    notes.push_back(fmt::format("The programs have different names: {} and {}.", a.program, b.program));
  if (!a.program.empty() && !b.program.empty() && a.arguments != b.arguments)
    notes.push_back(fmt::format("The arguments differ: '{}' and '{}'.", a.arguments, b.arguments));
  if (a.threads > a.ranks || b.threads > b.ranks) {
    notes.push_back("A rank's time in a call path is the sum of its threads. Idle workers count in " +
                    keys_.region(RegionKeys::kProgram).name + ".");
  }
  if (run(0).report.definitions.run.intrusion.filter != run(1).report.definitions.run.intrusion.filter)
    notes.emplace_back(
        "The runs have different filters, and a function that is filtered counts as its caller.");
  const auto is_sampled = [](const MeasuredRun& run) {
    return std::ranges::count(run.report.definitions.regions, Paradigm::Sampling, &Region::paradigm) > 0;
  };
  if (std::ranges::any_of(runs_, is_sampled))
    notes.emplace_back(
        "The times and visits of sampled functions are estimates, and a run may miss a short one.");
  notes.insert(notes.end(), keys_.notes().begin(), keys_.notes().end());
  std::vector<std::string> bypassed;
  bypassed.reserve(paired_.bypassed.size());
  for (const Key key : paired_.bypassed) bypassed.push_back(keys_.region(key).name);
  if (!bypassed.empty()) {
    notes.push_back(
        "Only one run makes some calls by way of " + some_of(bypassed) +
        ", as when a function is inlined. Those calls are compared under the caller that both have.");
  }
  const auto is_otf2 = [this](std::size_t side) { return run(side).report.mpi.source.ends_with(".otf2"); };
  if (measures_.back().is_counter() && is_otf2(0) != is_otf2(1))
    notes.emplace_back(
        "Only one run is read from OTF2, which lacks the counts before a thread's first call and after its "
        "last.");
  if (!unshared_counters_.empty())
    notes.push_back("Counters that only one run has are not compared: " + some_of(unshared_counters_) + ".");
  return notes;
}

}  // namespace tracefold::comparing
