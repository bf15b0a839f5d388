#include "analysis/scaling/repeats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "analysis/compare/region_keys.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace tracefold::scaling {
namespace {

/// Those that the files give.
std::vector<std::string> distinct(std::span<const Repeats> sizes, std::string RunSummary::*text) {
  std::set<std::string> texts;
  for (const Repeats& size : sizes) {
    for (const RunSummary& run : size.runs) {
      if (!run.program.empty()) texts.insert("'" + run.*text + "'");
    }
  }
  return {texts.begin(), texts.end()};
}

}  // namespace

Spread spread_of(std::vector<double> values) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  Spread spread{.median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2,
                .min = values.front(),
                .max = values.back(),
                .mean = std::accumulate(values.begin(), values.end(), 0.0) / count};
  double squares = 0;
  for (const double value : values) squares += std::pow(value - spread.mean, 2);
  if (values.size() > 1) spread.deviation = std::sqrt(squares / (count - 1));
  return spread;
}

Spread Repeats::spread(double RunSummary::*time) const {
  std::vector<double> times;
  times.reserve(runs.size());
  for (const RunSummary& run : runs) times.push_back(run.*time);
  return spread_of(std::move(times));
}

std::vector<Repeats> repeats_in(const std::vector<RunSummary>& runs, std::vector<std::string>& warnings) {
  std::map<std::pair<std::size_t, std::size_t>, Repeats> by_size;
  for (const RunSummary& run : runs) {
    if (!run.complete || run.net_seconds <= 0) {
      warnings.push_back(
          run.name + " is left out, since it " +
          (run.complete ? "has no time outside MPI_Init and MPI_Finalize" : "is not complete"));
      continue;
    }
    std::vector<RunSummary>& alike = by_size[{run.workers, run.ranks}].runs;
    if (const auto same = std::ranges::find(alike, run.fingerprint, &RunSummary::fingerprint);
        same != alike.end()) {
      warnings.push_back(run.name + " is left out, since it is the same run as " + same->name);
      continue;
    }
    alike.push_back(run);
    for (const std::string& warning : run.warnings) warnings.push_back(run.name + ": " + warning);
  }
  if (by_size.empty()) throw Error{printable("no run can be used: " + joined(warnings, "; "))};
  std::vector<Repeats> sizes;
  for (auto& [size, repeats] : by_size) {
    std::ranges::stable_sort(repeats.runs, {}, &RunSummary::net_seconds);
    sizes.push_back(std::move(repeats));
  }
  return sizes;
}

std::vector<std::string> doubts_about(const std::vector<Repeats>& sizes, bool is_weak) {
  using comparing::some_of;
  std::vector<std::string> doubts;
  if (const std::vector<std::string> programs = distinct(sizes, &RunSummary::program); programs.size() > 1)
    doubts.push_back("the programs differ (" + some_of(programs) +
                     "), and the figures hold only if they do the same");
  bool mixes_repeats = false;
  for (const Repeats& size : sizes) {
    const std::string opening = "the runs on " + size_of(size.typical()) + " count as repeats, although ";
    if (const auto arguments = distinct({&size, 1}, &RunSummary::arguments); arguments.size() > 1) {
      doubts.push_back(opening + "their arguments differ (" + some_of(arguments) + ")");
      mixes_repeats = true;
    }
    const auto [fewest, most] = std::ranges::minmax(size.runs, {}, &RunSummary::threads);
    if (fewest.threads != most.threads) {
      doubts.push_back(
          fmt::format("{}they have from {} to {} threads; only ranks and OpenMP's workers are counted",
                      opening, fewest.threads, most.threads));
    }
  }
  if (const auto arguments = distinct(sizes, &RunSummary::arguments);
      arguments.size() > 1 && !is_weak && !mixes_repeats)
    doubts.push_back("the arguments differ (" + some_of(arguments) +
                     "); if the problem grows with the ranks, use --weak");
  return doubts;
}

}  // namespace tracefold::scaling
