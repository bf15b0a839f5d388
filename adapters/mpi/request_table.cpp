#include "adapters/mpi/request_table.hpp"

namespace tracefold::mpi {
namespace {

/// The handle that this thread released last. Another thread could record its reuse before the release.
thread_local std::int64_t own_free_handle = -1;

constexpr note::Awaited kFinished = note::Awaited::of(note::Kind::Finished, op::kNoComm);

}  // namespace

/// Each thread counts in a range of its own, so that its ids follow a pattern whatever the others do.
std::int64_t RequestTable::next_id_of_other_thread() {
  constexpr unsigned kBitsPerThread = 42;
  static thread_local std::int64_t own_last_id = -1;
  if (own_last_id < 0) {
    const std::scoped_lock lock{mutex_};
    own_last_id = ++other_threads_ << kBitsPerThread;
  }
  return ++own_last_id;
}

std::optional<PendingRequest> RequestTable::take(MPI_Request handle, const MPI_Request* variable) {
  const std::scoped_lock lock{mutex_};
  const PendingRequest* request = take_unshared(handle, variable);
  return request == nullptr ? std::nullopt : std::optional{*request};
}

void RequestTable::leave_blank(MPI_Request handle) {
  const std::scoped_lock lock{mutex_};
  active_.link_as_oldest(active_.make(handle, nullptr, {.awaited = kFinished}));
}

void RequestTable::hold(std::span<const MPI_Request> handles, const MPI_Request* variables,
                        ActiveRequests::Entry** held) {
  const std::scoped_lock lock{mutex_};
  for (std::size_t i = 0; i < handles.size(); ++i)
    held[i] = handles[i] == MPI_REQUEST_NULL ? nullptr : active_.unlink(handles[i], variables + i);
}

void RequestTable::end_hold(std::span<const MPI_Request> handles, const MPI_Request* variables,
                            ActiveRequests::Entry* const* held) {
  const std::scoped_lock lock{mutex_};
  for (std::size_t i = handles.size(); i-- > 0;) {
    if (held[i] == nullptr) continue;
    if (handles[i] == MPI_REQUEST_NULL || variables[i] == MPI_REQUEST_NULL) {
      active_.recycle(*held[i]);
    } else {
      held[i]->variable = variables + i;
      active_.link_as_oldest(*held[i]);
    }
  }
}

std::int64_t RequestTable::note_cancel(const MPI_Request* variable) {
  const std::scoped_lock lock{mutex_};
  ActiveRequests::Entry* entry = active_.find(*variable, variable);
  if (entry == nullptr) {
    cancel_missed_ = true;  // A wait may hold it, in another thread or around a callback.
    return op::kNoRequest;
  }
  entry->request.cancel_asked = true;
  return entry->request.id;
}

note::Awaited RequestTable::awaited_of_inactive(MPI_Request handle) noexcept {
  bool is_idle = handle == MPI_REQUEST_NULL;
  if (!is_idle) persistent.with(handle, [&is_idle](const PersistentRequest& /*known*/) { is_idle = true; });
  return is_idle ? kFinished : note::Awaited::of(note::Kind::Other, op::kNoComm);
}

std::int64_t RequestTable::id_of(MPI_Request handle) {
  const std::scoped_lock lock{mutex_};
  const ActiveRequests::Entry* oldest = active_.oldest_of(handle);
  return oldest == nullptr ? op::kNoRequest : oldest->request.id;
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
