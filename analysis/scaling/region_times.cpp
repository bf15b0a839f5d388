#include "analysis/scaling/region_times.hpp"

#include <algorithm>

#include "analysis/report/text_parts.hpp"

namespace tracefold::scaling {

using comparing::Key;
using comparing::RegionKeys;

std::vector<double> region_times(const comparing::MeasuredRun& run, const RegionKeys& keys,
                                 std::size_t index) {
  using namespace reporting;
  const CallTree& tree = run.tree();
  std::vector<Key> owners(tree.size(), RegionKeys::kProgram);
  std::vector<bool> is_in_team(tree.size());
  for (PathId path = 1; path < tree.size(); ++path) {
    owners[path] = keys.is_merged(index, path) ? owners[tree[path].parent] : keys.at(index, path);
    is_in_team[path] = is_in_team[tree[path].parent] || run.region_at(path).role == RegionRole::Parallel;
  }

  const comparing::RunSummary& summary = run.summary;
  std::vector<double> longest(keys.size());
  const auto offer = [&](const Values& times, double ranks, double workers, double wall) {
    std::vector<double> own(keys.size());
    double in_regions = 0;
    for (PathId path = 1; path < tree.size(); ++path) {
      const double seconds = seconds_of(times[path]) / (is_in_team[path] ? workers : ranks);
      if (!run.is_start_or_end[path]) own[owners[path]] += seconds;
      if (owners[path] != RegionKeys::kProgram) in_regions += seconds;
    }
    // The program's own time includes that of idle threads.
    if (summary.threads > summary.ranks) own[RegionKeys::kProgram] = std::max(wall - in_regions, 0.0);
    for (Key key = 0; key < own.size(); ++key) longest[key] = std::max(longest[key], own[key]);
  };

  const RunProfile& profile = run.report.profile;
  if (run.certainty() == Certainty::Unknown) {
    offer(profile.total(kTime, Scope::Exclusive), static_cast<double>(summary.ranks),
          static_cast<double>(summary.workers), summary.seconds);
    return longest;
  }
  const std::vector<Nanoseconds> walls = wall_times(run.report.definitions);
  std::vector<double> workers(summary.ranks, 1);
  for (const Location& location : run.report.definitions.locations)
    workers[location.rank] += location.thread != 0 && location.is_openmp_worker ? 1 : 0;
  for (std::uint32_t rank = 0; rank < summary.ranks; ++rank)
    offer(profile.of_rank(rank, kTime, Scope::Exclusive), 1, workers[rank], to_seconds(walls[rank]));
  return longest;
}

}  // namespace tracefold::scaling
