#include "staged_run.hpp"

namespace tracefold::test {

using Actor = StagedRun::Actor;

namespace {

struct ThreadRegion {
  std::string_view name;
  RegionRole role;
};
constexpr auto kThreadRegions =
    std::to_array<ThreadRegion>({{"parallel", RegionRole::Parallel},
                                 {"barrier", RegionRole::Barrier},
                                 {"implicit barrier", RegionRole::ImplicitBarrier},
                                 {"critical", RegionRole::Critical},
                                 {"task", RegionRole::Task},
                                 {"pthread_create", RegionRole::ThreadCreate},
                                 {"pthread_join", RegionRole::ThreadWait},
                                 {"pthread_mutex_lock", RegionRole::Wrapper},
                                 {"pthread_mutex_unlock", RegionRole::Wrapper},
                                 {"pthread_cond_wait", RegionRole::Wrapper}});

}  // namespace

Actor& Actor::add(StoredEvent event) {
  run_.events_[location_].push_back(std::move(event));
  return *this;
}

Actor& Actor::enter(const std::string& name) {
  const RegionId region = run_.open_[location_].emplace_back(run_.region_named(name));
  return add({EventKind::Enter, now(), region});
}

Actor& Actor::leave(Nanoseconds at) {
  if (at < now()) throw Error{"a staged thread goes back in time"};
  const RegionId region = run_.open_[location_].back();
  run_.open_[location_].pop_back();
  return add({EventKind::Leave, at, region});
}

Actor& Actor::pause(Nanoseconds until) {
  const auto length = static_cast<std::uint32_t>(until - now());
  work("drain", until);
  run_.events_[location_].back().pause = length;
  return *this;
}

Actor& Actor::send(int to, Nanoseconds until, int tag, std::int64_t bytes) {
  return enter("MPI_Send").does(op::Send{kWorldComm, to, tag, bytes}).leave(until);
}

Actor& Actor::receive(int from, Nanoseconds until, int tag, std::int64_t bytes) {
  return enter("MPI_Recv").does(op::Receive{kWorldComm, from, tag, bytes}).leave(until);
}

Actor& Actor::collective(op::CollectiveKind kind, Nanoseconds until, int root, CommId comm,
                         std::int64_t bytes) {
  return enter("MPI_Collective").does(op::Collective{comm, root, kind, bytes, bytes}).leave(until);
}

StagedRun::StagedRun(int ranks, int threads) {
  definitions_.regions.push_back({"staged", "", "", 0, Paradigm::Measurement, RegionRole::Program});
  RankList reversed;
  reversed.append({ranks - 1, -1, ranks});
  definitions_.communicators = {{kNone, 0, RankList::range(0, ranks)},
                                {},
                                {kWorldComm, 0, reversed},
                                {kWorldComm, 1, RankList::range(0, std::min(ranks, 2))}};
  definitions_.processes.resize(static_cast<std::size_t>(ranks));
  for (int each = 0; each < ranks * threads; ++each) {
    definitions_.locations.push_back({std::uint32_t(each / threads), std::uint32_t(each % threads)});
    events_.push_back({{EventKind::Enter}});
    open_.push_back({0});
  }
}

RegionId StagedRun::region_named(const std::string& name) {
  std::vector<Region>& regions = definitions_.regions;
  const auto found = std::ranges::find(regions, name, &Region::name);
  if (found != regions.end()) return static_cast<RegionId>(found - regions.begin());
  const auto id = static_cast<RegionId>(regions.size());
  const bool is_mpi = name.starts_with("MPI_");
  regions.push_back({name, name, "staged.c", is_mpi ? 0 : id, is_mpi ? Paradigm::Mpi : Paradigm::Compiler,
                     name == "MPI_Collective" ? RegionRole::AllToAll : RegionRole::Function});
  if (const auto* known = std::ranges::find(kThreadRegions, name, &ThreadRegion::name);
      known != kThreadRegions.end()) {
    regions.back().paradigm = name.starts_with("pthread") ? Paradigm::Pthread : Paradigm::OpenMp;
    regions.back().role = known->role;
  }
  return id;
}

Analysis StagedRun::analysis(int processes, std::size_t ranks_worth_a_replayer) {
  for (std::size_t each = 0; each < events_.size(); ++each) {
    Actor actor{*this, each};
    while (!open_[each].empty()) actor.leave(actor.now());
    definitions_.locations[each].events = events_[each].size();
    definitions_.locations[each].duration = actor.now();
  }
  waits::Outcome outcome;
  for (const std::string& failure : run_team(processes, [&](Team& team) {
         RunSource source{definitions_, events_};
         waits::Outcome own = waits::search(team, source, ranks_worth_a_replayer);
         if (team.is_root()) outcome = std::move(own);
       })) {
    if (!failure.empty()) throw Error{failure};
  }
  return analysis_of(definitions_, std::move(outcome));
}

double sum_of(const Analysis& analysis, waits::Metric metric, int location, const std::string& region) {
  if (!analysis.waits) throw Error{"the analysis has no waits"};
  const waits::Outcome& outcome = *analysis.waits;
  double sum = 0;
  for (std::size_t each = 0; each < outcome.threads.size(); ++each) {
    for (const waits::Cell& cell : outcome.threads[each].cells) {
      if (cell.metric == metric && (location < 0 || std::size_t(location) == each) &&
          (region.empty() ||
           analysis.definitions.regions[outcome.tree[cell.spot.path].region].name == region))
        sum += cell.value;
    }
  }
  return sum;
}

}  // namespace tracefold::test
