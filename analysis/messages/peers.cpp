#include "analysis/messages/peers.hpp"

#include "model/support/error.hpp"

namespace tracefold {

std::uint32_t Peers::look_up(std::uint32_t rank, std::int64_t comm, std::int64_t peer) {
  const Communicator& communicator = definitions_.communicators.at(static_cast<std::size_t>(comm));
  const bool faces_others = communicator.is_inter() && communicator.members.contains(rank);
  const RankList& peers = faces_others ? communicator.other_members : communicator.members;
  if (peers.empty()) return rank;
  const RankList::Run& first = peers.runs().front();
  if (!communicator.is_inter()) {
    known_comm_ = comm;
    known_run_ = first;
  }
  if (peer < first.count) return static_cast<std::uint32_t>(first.first + peer * first.stride);
  std::vector<int>& listed = lists_[static_cast<std::size_t>(comm)][faces_others ? 1 : 0];
  if (listed.empty()) listed = peers.to_vector();
  return peer < std::ssize(listed) ? static_cast<std::uint32_t>(listed[static_cast<std::size_t>(peer)])
                                   : kNone;
}

void Peers::fail() { throw Error{"a message names a rank that its communicator has not"}; }

}  // namespace tracefold
