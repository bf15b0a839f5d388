#include "analysis/export/partners.hpp"

namespace tracefold {

std::uint32_t Partners::world_rank(std::uint32_t rank, std::int64_t comm, std::int64_t peer) {
  if (comm < 0 || peer < 0) return kNone;
  const Communicator& communicator = definitions_.communicators.at(static_cast<std::size_t>(comm));
  const bool faces_others = communicator.is_inter() && communicator.members.contains(rank);
  const RankList& peers = faces_others ? communicator.other_members : communicator.members;
  if (peers.empty()) return rank;
  std::vector<int>& listed = listed_ranks_[&peers];
  if (listed.empty()) listed = peers.to_vector();
  if (peer >= std::ssize(listed)) return kNone;
  const auto other = static_cast<std::uint32_t>(listed[static_cast<std::size_t>(peer)]);
  return selection_.has_rank(other) ? other : kNone;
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
