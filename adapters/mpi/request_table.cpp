#include "adapters/mpi/request_table.hpp"

namespace tracefold::mpi {
namespace {

template <class Value>
std::optional<Value> take_from(FlatMap<std::uint64_t, Value>& map, std::uint64_t key) {
  const Value* found = map.find(key);
  if (found == nullptr) return std::nullopt;
  const Value value = *found;
  map.erase(key);
  return value;
}

}  // namespace

std::int64_t RequestTable::next_id() {
  const std::scoped_lock lock{mutex_};
  return ++last_id_;
}

void RequestTable::add(const MPI_Request* variable, const PendingRequest& request) {
  const std::scoped_lock lock{mutex_};
  if (free_entries_.empty()) {
    free_entries_.push_back(static_cast<std::uint32_t>(entries_.size()));
    entries_.emplace_back();
  }
  const std::uint32_t added = free_entries_.back();
  free_entries_.pop_back();
  entries_[added] = {request, variable, added, added};
  const std::uint32_t oldest = oldest_by_handle_.find_or_add(key_of(*variable), [added] { return added; });
  const std::uint32_t newest = entries_[oldest].older;
  entries_[added].older = newest;
  entries_[added].newer = oldest;
  entries_[newest].newer = entries_[oldest].older = added;
}

/// Programs complete requests in about the order of their start, or the reverse, so the search stays
/// near both ends of the ring and its cost does not grow with the number of requests.
std::uint32_t RequestTable::choose(std::uint32_t oldest, const MPI_Request* variable) const {
  constexpr int kReach = 32;
  std::uint32_t forward = oldest;
  std::uint32_t backward = entries_[oldest].older;
  for (int step = 0; step < kReach; ++step) {
    if (entries_[forward].variable == variable) return forward;
    if (entries_[backward].variable == variable) return backward;
    forward = entries_[forward].newer;
    backward = entries_[backward].older;
    if (forward == oldest) break;
  }
  return oldest;
}

std::optional<PendingRequest> RequestTable::take(MPI_Request handle, const MPI_Request* variable) {
  const std::scoped_lock lock{mutex_};
  std::uint32_t* oldest = oldest_by_handle_.find(key_of(handle));
  if (oldest == nullptr) return std::nullopt;
  const std::uint32_t taken = choose(*oldest, variable);
  const Entry& entry = entries_[taken];
  entries_[entry.older].newer = entry.newer;
  entries_[entry.newer].older = entry.older;
  if (entry.newer == taken) {
    oldest_by_handle_.erase(key_of(handle));
  } else if (*oldest == taken) {
    *oldest = entry.newer;
  }
  free_entries_.push_back(taken);
  return entry.request;
}

std::int64_t RequestTable::note_cancel(const MPI_Request* variable) {
  const std::scoped_lock lock{mutex_};
  const std::uint32_t* oldest = oldest_by_handle_.find(key_of(*variable));
  if (oldest == nullptr) return op::kNoRequest;
  PendingRequest& request = entries_[choose(*oldest, variable)].request;
  request.cancel_asked = true;
  return request.id;
}

PersistentRequest RequestTable::add_persistent(MPI_Request handle, PersistentRequest request) {
  const std::scoped_lock lock{mutex_};
  if (free_persistent_handles_.empty())
    free_persistent_handles_.push_back(static_cast<std::int64_t>(persistent_.size()));
  request.message.handle = free_persistent_handles_.back();
  free_persistent_handles_.pop_back();
  return persistent_.find_or_add(key_of(handle), [&request] { return request; }) = request;
}

std::optional<PersistentRequest> RequestTable::find_persistent(MPI_Request handle) {
  const std::scoped_lock lock{mutex_};
  const PersistentRequest* found = persistent_.find(key_of(handle));
  return found == nullptr ? std::nullopt : std::optional{*found};
}

std::optional<PersistentRequest> RequestTable::take_persistent(MPI_Request handle) {
  const std::scoped_lock lock{mutex_};
  auto taken = take_from(persistent_, key_of(handle));
  if (taken) free_persistent_handles_.push_back(taken->message.handle);
  return taken;
}

void RequestTable::add_message(MPI_Message handle, const op::Probe& probe) {
  const std::scoped_lock lock{mutex_};
  messages_.find_or_add(key_of(handle), [&probe] { return probe; }) = probe;
}

std::optional<op::Probe> RequestTable::take_message(MPI_Message handle) {
  const std::scoped_lock lock{mutex_};
  return take_from(messages_, key_of(handle));
}

}  // namespace tracefold::mpi
