#include "analysis/compare/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/support/error.hpp"
#include "model/support/text.hpp"

namespace tracefold::comparing {
namespace {

Key judged_key(const RegionKeys& keys, const std::string& name) {
  const std::optional<Key> key = keys.find(name);
  if (!key) {
    std::vector<std::string> names;
    names.reserve(keys.size());
    for (Key each = RegionKeys::kProgram + 1; each < keys.size(); ++each)
      names.push_back(keys.region(each).name);
    const std::string advice =
        names.empty() ? "they have none" : "did you mean '" + nearest_word(name, names) + "'?";
    throw Error{
        printable(fmt::format("--region '{}' names no single region of either run; {}", name, advice))};
  }
  if (keys.is_hidden(*key)) {
    throw Error{
        printable("--region '" + name +
                  "' cannot be judged, since a run muted it or has no functions; record both with the "
                  "compiler wrapper and TRACEFOLD_THROTTLE=off")};
  }
  return *key;
}

/// By a run's own path. Visits are the region's alone.
std::vector<bool> paths_within(const Comparison& comparison, std::size_t side, Key key, bool with_callees) {
  const MeasuredRun& run = comparison.run(side);
  std::vector<bool> is_within(run.tree().size());
  bool is_there = false;
  for (PathId path = 1; path < is_within.size(); ++path) {
    const bool is_own = comparison.keys().at(side, path) == key;
    const bool is_callee = is_within[run.tree()[path].parent] &&
                           run.is_start_or_end[path] == run.is_start_or_end[run.tree()[path].parent];
    is_within[path] = is_own || (with_callees && is_callee);
    is_there |= is_own;
  }
  if (!is_there)
    throw Error{
        printable(run.summary.name + ": it has no region '" + comparison.keys().region(key).name + "'")};
  return is_within;
}

Check region_check(const Comparison& comparison, const Measure& measure, const std::string& name) {
  using reporting::Scope;
  const Key key = judged_key(comparison.keys(), name);
  const bool takes_slowest = measure.is_time() && comparison.slowest(0, PairedPaths::kRoot) &&
                             comparison.slowest(1, PairedPaths::kRoot);
  Check check{comparison.keys().region(key).name};
  const std::string time = takes_slowest ? "The slowest rank's time" : "The mean time of the ranks";
  check.subject = (measure.is_time() ? time : "The sum of " + measure.name) + " in " + check.region;
  for (const std::size_t side : kSides) {
    const reporting::RunProfile& profile = comparison.run(side).report.profile;
    const reporting::Metric metric = measure.metric[side];
    const std::vector<bool> is_within = paths_within(comparison, side, key, metric != reporting::kVisits);
    const std::size_t ranks = comparison.summary(side).ranks;
    double& value = check.values[side];
    value = measure.in_units(sum_where(is_within, profile.total(metric, Scope::Exclusive))) /
            static_cast<double>(measure.is_time() ? ranks : 1);
    for (std::uint32_t rank = 0; rank < ranks && takes_slowest; ++rank)
      value = std::max(
          value, measure.in_units(sum_where(is_within, profile.of_rank(rank, metric, Scope::Exclusive))));
  }
  return check;
}

}  // namespace

bool Verdict::passes() const { return std::ranges::all_of(checks, &Check::passes); }

Verdict judge(const Comparison& comparison, const Measure& measure, const Allowance& allowance) {
  for (const std::size_t side : kSides) {
    const RunSummary& run = comparison.summary(side);
    if (run.complete) continue;
    throw Error{printable(run.name + ": the run is not complete, so no tolerance can be checked" +
                          (run.warnings.empty() ? "" : " (" + joined(run.warnings, "; ") + ")"))};
  }
  Verdict verdict{allowance};
  for (const std::string& name : allowance.regions)
    verdict.checks.push_back(region_check(comparison, measure, name));
  if (allowance.regions.empty()) {
    verdict.checks.push_back(
        {"", measure.is_time() ? "The net time" : "The sum of " + measure.name, comparison.whole(measure)});
  }
  // So that a growth of exactly the tolerance passes, however it is rounded.
  constexpr double kRounding = 1e-14;
  for (Check& check : verdict.checks) {
    const double allowed = std::max(allowance.tolerance * check.values[0], allowance.slack);
    check.passes = change_of(check.values) <= allowed + kRounding * check.values[0];
  }
  return verdict;
}

}  // namespace tracefold::comparing
