#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/compare/output.hpp"
#include "analysis/report/text_parts.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold::comparing {
namespace {

/// A smaller part of the whole run gets no sentence.
constexpr double kLeastMentioned = 0.01;

double larger_of(Pair<double> values) { return std::max(values[0], values[1]); }

std::string from_to(const Measure& measure, Pair<double> values) {
  return fmt::format("from {} to {}{}", amount_text(measure, values[0]), amount_text(measure, values[1]),
                     values[0] > 0 ? " (" + relative_text(values) + ")" : "");
}

std::string on_net_time(const Comparison& comparison) {
  const Pair<double> times = comparison.whole(comparison.time());
  const std::string figures = duration_text(times[1]) + " against " + duration_text(times[0]);
  if (!comparison.is_complete()) {
    const bool has_a = comparison.summary(0).complete;
    const char* which = has_a ? "B is" : (comparison.summary(1).complete ? "A is" : "A and B are");
    return fmt::format("{} NOT COMPLETE, so nothing here says which is faster. B's data covers {}.", which,
                       figures);
  }
  const double change = relative_change_of(times).value_or(0);
  if (times[0] <= 0)
    return "A has no time outside MPI_Init and MPI_Finalize; B has " + duration_text(times[1]) + ".";
  if (std::abs(change) < 0.0005) return "B takes the same time as A: " + figures + ".";
  return fmt::format("B is {} than A: it takes {:.1f}% {} time, {}.", change > 0 ? "slower" : "faster",
                     100 * std::abs(change), change > 0 ? "more" : "less", figures);
}

/// The call paths of OpenMP's workers start at a parallel region, and their time grows with their number.
bool is_of_unlike_workers(const Comparison& comparison, PathId path) {
  const RunSummary& a = comparison.summary(0);
  const RunSummary& b = comparison.summary(1);
  if (a.workers * b.ranks == b.workers * a.ranks) return false;
  while (comparison.tree()[path].parent > PairedPaths::kRoot) path = comparison.tree()[path].parent;
  return comparison.region_at(path).role == RegionRole::Parallel;
}

/// Idle workers multiply whatever the first thread does alone.
bool tells_a_cause(const Comparison& comparison, PathId path) {
  const auto has_threads = [&](std::size_t side) {
    return comparison.summary(side).threads > comparison.summary(side).ranks;
  };
  return !comparison.is_start_or_end(path) && !is_of_unlike_workers(comparison, path) &&
         (path != PairedPaths::kRoot || !(has_threads(0) || has_threads(1)));
}

void add_largest_changes(const Comparison& comparison, const Measure& measure,
                         std::vector<std::string>& out) {
  const double least = kLeastMentioned * larger_of(comparison.whole(measure));
  const std::vector<PathId> ranked = comparison.ranked_by(measure);
  const std::string subject = measure.is_time() ? "The time of a rank" : "The sum of " + measure.name;
  const double first_sign = change_of(comparison.whole(measure)) < 0 ? -1 : 1;
  for (const double sign : {first_sign, -first_sign}) {
    const char* const verb = sign > 0 ? "grew" : "fell";
    bool is_first = true;
    for (const PathId path : ranked) {
      const Pair<double> values = comparison.values(measure, path);
      const bool is_mpi = comparison.region_at(path).paradigm == Paradigm::Mpi;
      if (sign * change_of(values) <= least || !tells_a_cause(comparison, path) || (is_mpi && !is_first))
        continue;
      out.push_back(fmt::format("{} {} most in {}: {}.", is_first ? subject : "Outside MPI, it", verb,
                                path_text(comparison, path), from_to(measure, values)));
      // Time in MPI is often waiting for something else.
      if (!is_mpi || !measure.is_time()) break;
      is_first = false;
    }
  }
}

/// The mean of the ranks does not show work that has moved between them.
void add_balance(const Comparison& comparison, std::vector<std::string>& out) {
  if (!comparison.slowest(0, PairedPaths::kRoot) || !comparison.slowest(1, PairedPaths::kRoot)) return;
  double largest = 2 * kLeastMentioned * larger_of(comparison.whole(comparison.time()));
  std::string sentence;
  for (PathId path = 1; path < comparison.tree().size(); ++path) {
    if (comparison.region_at(path).paradigm == Paradigm::Mpi) continue;
    const Pair<double> mean = comparison.values(comparison.time(), path);
    const Pair<double> slowest{*comparison.slowest(0, path), *comparison.slowest(1, path)};
    const double change = change_of(slowest) - change_of(mean);
    // A path that grows alike on all ranks is as even as it was.
    constexpr double kLeastShift = 0.1;
    if (std::abs(change) <= largest || mean[0] <= 0 || mean[1] <= 0 ||
        (slowest[1] / mean[1] - slowest[0] / mean[0]) * std::copysign(1, change) < kLeastShift ||
        !tells_a_cause(comparison, path))
      continue;
    largest = std::abs(change);
    sentence = fmt::format(
        "The ranks are {} even in {}: the slowest went from {} to {}, and the mean from {} to {}.",
        change > 0 ? "less" : "more", path_text(comparison, path), duration_text(slowest[0]),
        duration_text(slowest[1]), duration_text(mean[0]), duration_text(mean[1]));
  }
  if (!sentence.empty()) out.push_back(sentence);
}

void add_one_sided(const Comparison& comparison, Presence presence, std::vector<std::string>& out) {
  std::vector<PathId> paths = outermost(comparison, presence);
  std::erase_if(paths, [&](PathId path) { return is_of_unlike_workers(comparison, path); });
  if (paths.empty()) return;
  const double seconds =
      larger_of(comparison.values(comparison.time(), paths.front(), reporting::Scope::Inclusive));
  // Whether a short function gets a sample is chance.
  if (comparison.region_at(paths.front()).paradigm == Paradigm::Sampling &&
      seconds < kLeastMentioned * larger_of(comparison.whole(comparison.time())))
    return;
  out.push_back(fmt::format(
      "Only {} has {} ({} a rank){}.", presence == Presence::Added ? "B" : "A",
      path_text(comparison, paths.front()), duration_text(seconds),
      paths.size() > 1 ? ", and " + reporting::counted(paths.size() - 1, "smaller call path") : ""));
}

}  // namespace

std::vector<std::string> sentences_on(const Comparison& comparison, const Measure& measure) {
  std::vector<std::string> sentences{on_net_time(comparison)};
  if (!comparison.is_complete()) return sentences;
  if (!measure.is_time())
    sentences.push_back(
        fmt::format("The sum of {} went {}.", measure.name, from_to(measure, comparison.whole(measure))));
  add_largest_changes(comparison, measure, sentences);
  if (measure.is_time()) add_balance(comparison, sentences);
  add_one_sided(comparison, Presence::Added, sentences);
  add_one_sided(comparison, Presence::Removed, sentences);
  return sentences;
}

std::vector<std::string> sentences_on(const Verdict& verdict, const Measure& measure) {
  std::string limit = fmt::format("the tolerance of {:g}%", 100 * verdict.allowance.tolerance);
  if (verdict.allowance.slack > 0) limit += " or " + duration_text(verdict.allowance.slack);
  std::vector<std::string> sentences;
  sentences.reserve(verdict.checks.size());
  for (const Check& check : verdict.checks) {
    sentences.push_back(fmt::format("{} went {}, which is {} {}.", check.subject,
                                    from_to(measure, check.values), check.passes ? "within" : "OUTSIDE",
                                    limit));
  }
  return sentences;
}

std::vector<std::string> warnings_of(const Comparison& comparison) {
  std::vector<std::string> warnings;
  for (const std::size_t side : kSides) {
    const RunSummary& run = comparison.summary(side);
    if (!run.complete) warnings.push_back(run.name + ": the run is not complete");
    for (const std::string& warning : run.warnings) warnings.push_back(run.name + ": " + warning);
  }
  return warnings;
}

std::string amount_text(const Measure& measure, double value) {
  if (measure.is_time()) return duration_text(value);
  if (measure.parts != 1 || value >= 0x1p64) return fmt::format("{:.4g}", value);
  const auto count = static_cast<std::uint64_t>(value);
  return measure.is_counter() || measure.metric[0] == reporting::kVisits ? count_text(count)
                                                                         : size_text(count);
}

std::string relative_text(Pair<double> values) {
  const std::optional<double> change = relative_change_of(values);
  return change ? fmt::format("{:+.1f}%", 100 * *change) : "-";
}

std::string path_text(const Comparison& comparison, PathId path) {
  constexpr std::size_t kMostShown = 6;
  constexpr std::size_t kMostLetters = 72;
  for (std::size_t shown = kMostShown;; --shown) {
    std::string text = joined(comparison.names_of(path, shown), " > ");
    if (text.size() <= kMostLetters || shown == 2) return text;
  }
}

std::vector<PathId> outermost(const Comparison& comparison, Presence presence) {
  std::vector<PathId> paths;
  for (PathId path = PairedPaths::kRoot + 1; path < comparison.tree().size(); ++path) {
    if (comparison.presence(path) == presence &&
        comparison.presence(comparison.tree()[path].parent) != presence && !comparison.is_start_or_end(path))
      paths.push_back(path);
  }
  std::ranges::stable_sort(paths, std::greater{}, [&](PathId path) {
    return larger_of(comparison.values(comparison.time(), path, reporting::Scope::Inclusive));
  });
  return paths;
}

}  // namespace tracefold::comparing
