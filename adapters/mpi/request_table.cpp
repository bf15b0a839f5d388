#include "adapters/mpi/request_table.hpp"

namespace tracefold::mpi {
namespace {

/// The handle that this thread released last. Another thread could record its reuse before the release.
thread_local std::int64_t own_free_handle = -1;

}  // namespace

/// Each thread counts in a range of its own, so that its ids follow a pattern whatever the others do.
std::int64_t RequestTable::next_id() {
  constexpr unsigned kBitsPerThread = 42;
  if (pthread_equal(pthread_self(), first_thread_) != 0) return ++last_id_;
  static thread_local std::int64_t own_last_id = -1;
  if (own_last_id < 0) {
    const std::scoped_lock lock{mutex_};
    own_last_id = ++other_threads_ << kBitsPerThread;
  }
  return ++own_last_id;
}

void RequestTable::insert(MPI_Request handle, const MPI_Request* variable, const PendingRequest& request,
                          bool as_oldest) {
  const std::scoped_lock lock{mutex_};
  if (free_entries_.empty()) {
    free_entries_.push_back(static_cast<std::uint32_t>(entries_.size()));
    entries_.emplace_back();
  }
  const std::uint32_t added = free_entries_.back();
  free_entries_.pop_back();
  entries_[added] = {request, variable, added, added};
  std::uint32_t& oldest = oldest_by_handle_.find_or_add(key_of(handle), [added] { return added; });
  const std::uint32_t newest = entries_[oldest].older;
  entries_[added].older = newest;
  entries_[added].newer = oldest;
  entries_[newest].newer = entries_[oldest].older = added;
  if (as_oldest) oldest = added;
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
  if (oldest == nullptr) {
    if (threads_share_it_) cancel_missed_ = true;
    return op::kNoRequest;
  }
  PendingRequest& request = entries_[choose(*oldest, variable)].request;
  request.cancel_asked = true;
  return request.id;
}

std::int64_t RequestTable::id_of(MPI_Request handle) {
  const std::scoped_lock lock{mutex_};
  const std::uint32_t* oldest = oldest_by_handle_.find(key_of(handle));
  return oldest == nullptr ? op::kNoRequest : entries_[*oldest].request.id;
}

std::int64_t RequestTable::new_handle() {
  if (own_free_handle >= 0) return std::exchange(own_free_handle, -1);
  const std::scoped_lock lock{mutex_};
  if (free_handles_.empty()) return handle_count_++;
  const std::int64_t handle = free_handles_.back();
  free_handles_.pop_back();
  return handle;
}

void RequestTable::release_handle(std::int64_t handle) {
  const std::scoped_lock lock{mutex_};
  if (own_free_handle >= 0) free_handles_.push_back(own_free_handle);
  own_free_handle = handle;
}

}  // namespace tracefold::mpi
