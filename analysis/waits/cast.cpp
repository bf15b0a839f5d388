#include "analysis/waits/cast.hpp"

#include <algorithm>
#include <tuple>

#include "model/support/error.hpp"
#include "model/support/text.hpp"
#include "model/thread_operations.hpp"

namespace tracefold::waits {
namespace {

Traits::Gate gate_of(RegionRole role) {
  switch (role) {
    case RegionRole::Barrier: return Traits::Gate::Barrier;
    case RegionRole::ImplicitBarrier: return Traits::Gate::ImplicitBarrier;
    case RegionRole::TaskWait: return Traits::Gate::TaskWait;
    case RegionRole::Ordered: return Traits::Gate::Ordered;
    default: return Traits::Gate::None;
  }
}

Traits traits_from(const Region& region) {
  if (is_thread_runtime(region)) {
    return {.is_thread_runtime = true,
            .gate = region.paradigm == Paradigm::OpenMp ? gate_of(region.role) : Traits::Gate::None};
  }
  if (region.paradigm != Paradigm::Mpi) return {.is_plain_io = region.paradigm == Paradigm::Io};
  const std::string name = lower_case(region.name);
  const auto has = [&name](std::string_view piece) { return name.find(piece) != std::string::npos; };
  Traits traits{.kind = CallKind::Plain, .is_mpi = true};
  if (has("_test") || has("_iprobe") || has("_improbe") || has("_get_status") || has("_parrived") ||
      has("_request_free"))
    traits.kind = CallKind::Poll;
  if (name == "mpi_init" || name == "mpi_init_thread") traits.kind = CallKind::Init;
  if (name == "mpi_finalize") traits.kind = CallKind::Finalize;
  traits.is_file_io = has("mpi_file_");
  traits.is_synchronous = has("ssend");
  traits.is_among_neighbours = has("neighbor");
  return traits;
}

}  // namespace

bool is_thread_runtime(const Region& region) {
  const RegionRole role = region.role;
  return is_threading(region.paradigm) &&
         (gate_of(role) != Traits::Gate::None || role == RegionRole::Wrapper ||
          role == RegionRole::Critical || role == RegionRole::TaskCreate ||
          role == RegionRole::ThreadCreate || role == RegionRole::ThreadWait);
}

Cast::Cast(const Definitions& definitions)
    : definitions_{definitions},
      begin_{definitions.global_begin()},
      first_locations_(ranks() + 1),
      is_present_(ranks()),
      groups_(definitions.communicators.size(), Group{kNone, 0}),
      peers_{definitions} {
  // Nine years. Sums of a few times then stay within 63 bits.
  constexpr Nanoseconds kLongestRun = Nanoseconds{1} << 58U;
  for (const Region& region : definitions.regions) traits_.push_back(traits_from(region));
  for (const Location& location : definitions.locations) {
    if (location.duration > kLongestRun) throw Error{"its run lasts more than nine years"};
    ranks_.push_back(location.rank);
    ++first_locations_.at(location.rank + 1);
    if (location.events > 2) is_present_[location.rank] = true;
  }
  for (std::uint32_t rank = 0; rank < ranks(); ++rank) {
    first_locations_[rank + 1] += first_locations_[rank];
    if (is_present_[rank] && everybody_.size++ == 0) everybody_.leader = rank;
    staff_.push_back(count_staff(rank));
  }
}

std::pair<Instant, Instant> Cast::life_of(std::uint32_t location) const {
  const Location& where = definitions_.locations[location];
  const auto instant = [&](Nanoseconds time) {
    const Nanoseconds global = definitions_.processes[where.rank].global_time(time);
    return std::clamp<Instant>(static_cast<Instant>(global - begin_), 0, kAfterAll / 4);
  };
  return {instant(where.begin), instant(where.begin + where.duration)};
}

Cast::Staff Cast::count_staff(std::uint32_t rank) const {
  std::vector<std::tuple<Instant, int, bool>> changes;
  for (std::uint32_t each = first_locations_[rank]; each < first_locations_[rank + 1]; ++each) {
    const auto [begin, end] = life_of(each);
    changes.emplace_back(begin, 1, definitions_.locations[each].is_openmp_worker);
    changes.emplace_back(std::max(end, begin + 1), -1, definitions_.locations[each].is_openmp_worker);
  }
  std::ranges::sort(changes);
  Staff now;
  Staff most;
  for (const auto& [time, step, is_worker] : changes) {
    most.threads = std::max(most.threads, now.threads += static_cast<std::uint32_t>(step));
    if (is_worker) most.workers = std::max(most.workers, now.workers += static_cast<std::uint32_t>(step));
  }
  return most;
}

const Cast::Group& Cast::group_of(CommId comm) {
  if (comm == kEverybody) return everybody_;
  Group& group = groups_.at(comm);
  if (group.size != kNone) return group;
  group.size = 0;
  const Communicator& communicator = definitions_.communicators[comm];
  for (const RankList* side : {&communicator.members, &communicator.other_members}) {
    for (const int member : side->to_vector()) {
      if (is_present_.at(std::size_t(member)) && group.size++ == 0) group.leader = std::uint32_t(member);
    }
  }
  return group;
}

bool Cast::contains(CommId comm, std::uint32_t rank) const {
  return comm == kEverybody || definitions_.communicators[comm].members.contains(rank);
}

}  // namespace tracefold::waits
