#include "analysis/top/standing.hpp"

#include <algorithm>

namespace tracefold::top {
namespace {

/// Gathers the shares of the ranks, in rising order. One that is passed over has none.
class ShareGatherer {
 public:
  void add(std::uint32_t rank, double share) {
    if (count_ == 0 || share < shares_.least)
      std::tie(shares_.least, shares_.least_rank) = std::pair{share, rank};
    if (count_ == 0 || share > shares_.most)
      std::tie(shares_.most, shares_.most_rank) = std::pair{share, rank};
    shares_.mean += (share - shares_.mean) / static_cast<double>(++count_);
  }
  [[nodiscard]] const Shares& shares() const { return shares_; }

 private:
  Shares shares_;
  std::size_t count_ = 0;
};

Snapshot::Totals totals_of(const Snapshot::Rank& rank, RegionId region) {
  const auto found = rank.regions.find(region);
  return found == rank.regions.end() ? Snapshot::Totals{} : found->second;
}

Snapshot::Totals gain(Snapshot::Totals before, Snapshot::Totals after) {
  return {after.exclusive - std::min(before.exclusive, after.exclusive),
          after.visits - std::min(before.visits, after.visits)};
}

}  // namespace

void Snapshot::add(const Definitions& run, std::uint32_t location, const Profile& profile) {
  if (ranks.empty()) definitions = run;
  ranks.resize(run.processes.size());
  const Location& place = run.locations[location];
  Rank& rank = ranks[place.rank];
  if (place.thread == 0) rank.span = place.duration;
  reporting::Values times(profile.tree().size());
  for (PathId path = 1; path < times.size(); ++path) times[path] = profile.totals(path).inclusive;
  rank.in_mpi += static_cast<Nanoseconds>(reporting::time_in_mpi(
      run, profile.tree(),
      in_scope(profile.tree(), reporting::kTime, reporting::Scope::Exclusive, std::move(times))));
  for (const RegionTotals& own : totals_by_region(profile)) {
    rank.regions[own.region].exclusive += own.exclusive;
    rank.regions[own.region].visits += own.visits;
  }
}

Snapshot Snapshot::of_finished(Report report) {
  using namespace reporting;
  Snapshot snapshot{JobState::Finished, std::move(report.definitions)};
  const RunProfile& profile = report.profile;
  std::ranges::copy(profile.doubts(), std::back_inserter(snapshot.definitions.run.warnings));
  snapshot.ranks.resize(snapshot.definitions.processes.size());
  for (const Location& place : snapshot.definitions.locations) {
    if (place.thread != 0) continue;
    Rank& rank = snapshot.ranks[place.rank];
    rank.span = place.duration;
    const Values times = profile.of_rank(place.rank, kTime, Scope::Exclusive);
    rank.in_mpi =
        static_cast<Nanoseconds>(reporting::time_in_mpi(snapshot.definitions, profile.tree(), times));
    const Values visits = profile.of_rank(place.rank, kVisits, Scope::Exclusive);
    for (PathId path = 1; path < times.size(); ++path) {
      Totals& totals = rank.regions[profile.tree()[path].region];
      totals.exclusive += static_cast<Nanoseconds>(times[path]);
      totals.visits += static_cast<std::uint64_t>(visits[path]);
    }
  }
  return snapshot;
}

Standing Watch::update(Snapshot snapshot) {
  latest_ = std::move(snapshot.definitions);
  std::vector<RegionId> ids;
  ids.reserve(latest_.regions.size());
  for (const Region& region : latest_.regions) ids.push_back(unifier_.add(region));
  if (snapshot.state != JobState::Running) windows_.clear();
  windows_.resize(snapshot.ranks.size());
  for (std::size_t rank = 0; rank < windows_.size(); ++rank) {
    Window& window = windows_[rank];
    if (snapshot.ranks[rank].span <= window.end.span) continue;
    window.start = std::exchange(window.end, {snapshot.ranks[rank].span, snapshot.ranks[rank].in_mpi});
    for (const auto& [region, totals] : snapshot.ranks[rank].regions)
      window.end.regions[ids[region]] = totals;
  }

  Standing standing{snapshot.state, &latest_};
  std::vector<Snapshot::Totals> sums(known_.regions.size());
  std::vector<ShareGatherer> shares(known_.regions.size());
  ShareGatherer outside_mpi;
  for (std::uint32_t rank = 0; rank < windows_.size(); ++rank) {
    const auto& [start, end] = windows_[rank];
    if (end.span == 0) continue;
    standing.span = std::max(standing.span, end.span - start.span);
    standing.is_whole_run &= start.span == 0;
    const auto span = static_cast<double>(end.span - start.span);
    for (RegionId region = 0; region < sums.size(); ++region) {
      const Snapshot::Totals own = gain(totals_of(start, region), totals_of(end, region));
      const double share = static_cast<double>(own.exclusive) / span;
      sums[region].exclusive += own.exclusive;
      sums[region].visits += own.visits;
      shares[region].add(rank, share);
    }
    const Nanoseconds in_mpi = end.in_mpi - std::min(start.in_mpi, end.in_mpi);
    outside_mpi.add(rank, std::max(0.0, 1 - static_cast<double>(in_mpi) / span));
  }
  standing.outside_mpi = outside_mpi.shares();

  std::vector<bool> is_muted(sums.size());
  for (const MutedFunction& muted : latest_.run.intrusion.muted) is_muted[ids[muted.region]] = true;
  for (RegionId region = 0; region < sums.size(); ++region) {
    if (sums[region].exclusive > 0)
      standing.rows.push_back(
          {known_.regions[region], sums[region], shares[region].shares(), is_muted[region]});
  }
  std::ranges::stable_sort(standing.rows, std::greater{},
                           [](const Standing::Row& row) { return row.shares.mean; });
  return standing;
}

}  // namespace tracefold::top
