#include "adapters/mpi/active_requests.hpp"

namespace tracefold::mpi {

ActiveRequests::Entry* ActiveRequests::oldest_of(MPI_Request handle) {
  const List* list = lists_.find(key_of(handle));
  return list == nullptr ? nullptr : list->oldest;
}

/// Programs complete requests in about the order of their start, or the reverse, so the search stays
/// near both ends of the list and its cost does not grow with the number of requests.
ActiveRequests::Entry& ActiveRequests::search(const List& list, const MPI_Request* variable) {
  constexpr int kReach = 32;
  const auto address = reinterpret_cast<std::uintptr_t>(variable);
  if (address < list.lowest || address > list.highest) return *list.oldest;
  Entry* forward = list.oldest;
  Entry* backward = list.newest;
  for (int step = 0; step < kReach; ++step) {
    if (forward->variable == variable) return *forward;
    if (backward->variable == variable) return *backward;
    if (forward->newer == nullptr) break;
    forward = forward->newer;
    backward = backward->older;
  }
  return *list.oldest;
}

ActiveRequests::List* ActiveRequests::look_up(std::uint64_t handle) noexcept { return lists_.find(handle); }

ActiveRequests::List& ActiveRequests::add_list(std::uint64_t handle) {
  recent_ = {};  // The lists may move.
  // There are no more lists in use than entries, so this removes at least half of them.
  constexpr std::size_t kSpareLists = 256;
  if (lists_.size() > 2 * entries_.size() + kSpareLists)
    lists_.erase_keys_if([this](std::uint64_t key) { return lists_.find(key)->oldest == nullptr; });
  return lists_.find_or_add(handle, [handle] { return List{handle}; });
}

void ActiveRequests::grow() { recycle(entries_.emplace_back()); }

}  // namespace tracefold::mpi
