#include "analysis/score/score.hpp"

#include <algorithm>
#include <set>

#include "analysis/report/report.hpp"
#include "model/thread_operations.hpp"

namespace tracefold {
namespace {

constexpr std::uint64_t kLeastHotVisits = 1000;
constexpr Nanoseconds kLongestShortVisit = 5000;
/// What an MPI call costs to record, in visits of a function.
constexpr double kMpiCallWeight = 2;

std::vector<ScoreGroup> groups_of(const RunVisits& run) {
  const std::vector<Region>& regions = run.definitions.regions;
  std::vector<ScoreGroup> groups;
  for (const Region& region : regions) {
    const Paradigm paradigm = region.role == RegionRole::Program ? Paradigm::Other : region.paradigm;
    groups.push_back(paradigm == Paradigm::Mpi        ? ScoreGroup::Mpi
                     : paradigm == Paradigm::Compiler ? ScoreGroup::Function
                     : paradigm == Paradigm::User     ? ScoreGroup::User
                                                      : ScoreGroup::Other);
  }
  const CallTree& tree = run.profile.tree();
  std::vector<bool> leads_to_mpi(tree.size());
  for (auto path = static_cast<PathId>(tree.size() - 1); path > CallTree::kTop; --path) {
    ScoreGroup& group = groups[tree[path].region];
    if (leads_to_mpi[path] && group == ScoreGroup::Function) group = ScoreGroup::PathToMpi;
    if (leads_to_mpi[path] || group == ScoreGroup::Mpi) leads_to_mpi[tree[path].parent] = true;
  }
  return groups;
}

bool is_worth_excluding(const ScoredRegion& scored, const Intrusion& intrusion) {
  return intrusion.muting_of(scored.region) != nullptr ||
         (scored.group == ScoreGroup::Function && scored.most_visits >= kLeastHotVisits &&
          scored.inclusive / scored.visits < kLongestShortVisit);
}

/// Hooks and drains shrink with the events. Another rank may then be the worst, so this goes by the busiest.
Overhead overhead_without(const Score& score, const std::vector<bool>& excluded) {
  std::vector<double> before(score.run.definitions.processes.size());
  std::vector<double> after(before.size());
  for (const ScoredRegion& scored : score.regions) {
    const std::vector<std::uint64_t>& visits = score.run.by_rank[scored.region];
    for (std::size_t rank = 0; rank < visits.size(); ++rank) {
      const double work =
          static_cast<double>(visits[rank]) * (scored.group == ScoreGroup::Mpi ? kMpiCallWeight : 1);
      before[rank] += work;
      after[rank] += excluded[scored.region] ? 0 : work;
    }
  }
  const double kept = std::ranges::max(after) / std::max(std::ranges::max(before), 1.0);
  Overhead overhead = score.run.definitions.run.intrusion.worst;
  for (Nanoseconds* part : {&overhead.hooks, &overhead.drains})
    *part = static_cast<Nanoseconds>(static_cast<double>(*part) * kept);
  return overhead;
}

}  // namespace

Score score_of(RunVisits run) {
  Score score{std::move(run), {}, {}, {}};
  const std::vector<ScoreGroup> groups = groups_of(score.run);
  score.sizes = estimate_sizes(score.run, std::vector<bool>(groups.size()));
  for (const RegionTotals& totals : totals_by_region(score.run.profile)) {
    if (totals.visits == 0 || score.run.by_rank[totals.region].empty()) continue;
    score.regions.push_back({totals.region, groups[totals.region], totals.visits,
                             std::ranges::max(score.run.by_rank[totals.region]), totals.inclusive,
                             totals.exclusive});
  }
  std::ranges::stable_sort(score.regions, std::greater{}, [&score](const ScoredRegion& scored) {
    return score.sizes.by_region[scored.region].otf2;
  });
  return score;
}

std::vector<const Region*> proposed_exclusions(const Score& score) {
  const Definitions& definitions = score.run.definitions;
  std::vector<const Region*> proposed;
  std::set<std::string_view> needed;
  for (const ScoredRegion& scored : score.regions) {
    const Region& region = definitions.regions[scored.region];
    // No filter applies to locks, which may be muted too.
    if (!is_threading(region.paradigm) && is_worth_excluding(scored, definitions.run.intrusion)) {
      proposed.push_back(&region);
    } else if (region.paradigm == Paradigm::Compiler || region.paradigm == Paradigm::User) {
      needed.insert(mangled_name_of(region));
    }
  }
  std::erase_if(proposed, [&needed](const Region* region) {
    return needed.contains(mangled_name_of(*region)) || pattern_for(mangled_name_of(*region)).empty();
  });
  return proposed;
}

FilterEffect effect_of(const Filter& filter, const Score& score) {
  FilterEffect effect;
  effect.file = filter.path();
  for (const Region& region : score.run.definitions.regions)
    effect.excluded.push_back(filter.excludes(region));
  effect.sizes = estimate_sizes(score.run, effect.excluded);
  if (score.run.definitions.run.intrusion.knows_overhead())
    effect.overhead = overhead_without(score, effect.excluded);
  return effect;
}

}  // namespace tracefold
