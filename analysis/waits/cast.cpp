#include "analysis/waits/cast.hpp"

#include "model/error.hpp"
#include "model/text.hpp"

namespace tracefold::waits {
namespace {

Traits traits_from(const Region& region) {
  if (!is_mpi_call(region)) return {};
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

bool is_mpi_call(const Region& region) {
  const bool may_be_mpi = region.paradigm != Paradigm::Compiler && region.role != RegionRole::Program &&
                          region.role != RegionRole::Code;
  return region.paradigm == Paradigm::Mpi || (may_be_mpi && region.name.starts_with("MPI_"));
}

Cast::Cast(const Definitions& definitions)
    : definitions_{definitions},
      begin_{definitions.global_begin()},
      first_locations_(ranks() + 1),
      is_present_(ranks()),
      lists_(definitions.communicators.size()) {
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
  }
}

std::uint32_t Cast::world_rank(std::uint32_t rank, std::int64_t comm, std::int64_t peer) {
  if (comm < 0 || peer < 0) return kNone;
  const Communicator& communicator = definitions_.communicators.at(static_cast<std::size_t>(comm));
  const bool faces_others = communicator.is_inter() && communicator.members.contains(rank);
  const RankList& peers = faces_others ? communicator.other_members : communicator.members;
  if (peers.empty()) return rank;
  std::int64_t other = -1;
  if (const RankList::Run& first = peers.runs().front(); peer < first.count) {
    other = first.first + peer * first.stride;
  } else {
    std::vector<int>& listed = lists_[static_cast<std::size_t>(comm)].members[faces_others ? 1 : 0];
    if (listed.empty()) listed = peers.to_vector();
    if (peer < std::ssize(listed)) other = listed[static_cast<std::size_t>(peer)];
  }
  if (other < 0 || other >= std::int64_t(ranks()))
    throw Error{"a message names a rank that its communicator has not"};
  return static_cast<std::uint32_t>(other);
}

const Cast::Group& Cast::group_of(CommId comm) {
  if (comm == kEverybody) return everybody_;
  Group& group = lists_.at(comm).group;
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
