#include "analysis/export/partners.hpp"

namespace tracefold {

std::uint32_t Partners::world_rank(std::uint32_t rank, std::int64_t comm, std::int64_t peer) {
  const std::uint32_t other = peers_.find(rank, comm, peer);
  return other != kNone && selection_.has_rank(other) ? other : kNone;
}

Partners::Members Partners::members_of(CommId comm) const {
  Members members;
  const Communicator& communicator = definitions_.communicators.at(comm);
  for (const RankList* group : {&communicator.members, &communicator.other_members}) {
    for (const int rank : group->to_vector()) {
      const bool is_selected = selection_.has_rank(static_cast<std::uint32_t>(rank));
      members.selected += is_selected ? 1 : 0;
      members.has_others |= !is_selected;
    }
  }
  return members;
}

}  // namespace tracefold
