#pragma once

#include <mpi.h>

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "adapters/mpi/active_requests.hpp"
#include "adapters/mpi/handles.hpp"
#include "runtime/hooks/library_hooks.hpp"

namespace tracefold::mpi {

struct PlannedCollective {
  op::Collective call;
  std::vector<std::int64_t> arguments;
  note::Mark made_by = 0;
};

struct PersistentRequest {
  PendingRequest::Kind kind = PendingRequest::Kind::Send;
  op::Persist message{.comm = op::kNoComm};
  std::shared_ptr<const PlannedCollective> collective;
};

/// The active requests, persistent requests and matched messages of this process.
class RequestTable {
 public:
  explicit RequestTable(bool threads_share_it)
      : persistent{threads_share_it},
        messages{threads_share_it},
        threads_share_it_{threads_share_it},
        mutex_{threads_share_it} {}

  [[nodiscard]] bool is_shared_by_threads() const { return threads_share_it_; }

  std::int64_t next_id() { return thread_anchor() == first_thread_ ? ++last_id_ : next_id_of_other_thread(); }
  void add(const MPI_Request* variable, const PendingRequest& request) {
    const std::scoped_lock lock{mutex_};
    active_.link_as_newest(active_.make(*variable, variable, request));
  }
  /// Only if the table is not shared by threads. The result, which may be null, lasts until the next add().
  const PendingRequest* take_unshared(MPI_Request handle, const MPI_Request* variable) {
    ActiveRequests::Entry* entry = active_.unlink(handle, variable);
    if (entry == nullptr) return nullptr;
    active_.recycle(*entry);
    return &entry->request;
  }
  std::optional<PendingRequest> take(MPI_Request handle, const MPI_Request* variable);
  /// Leaves a request that has nothing more to record in the place of the one that take() has just given.
  void leave_blank(MPI_Request handle);

  /// Takes out the requests with these handles, which are in `variables`, so that no other thread finds them.
  void hold(std::span<const MPI_Request> handles, const MPI_Request* variables, ActiveRequests::Entry** held);
  /// Puts back those of the `held` that are still in `variables`, unless their `handles` are null by now.
  void end_hold(std::span<const MPI_Request> handles, const MPI_Request* variables,
                ActiveRequests::Entry* const* held);

  /// As hold(), for a call that ends all its requests. `see` gets what each one waits for.
  void hold_awaited(std::span<const MPI_Request> variables, ActiveRequests::Entry** held, auto see) {
    const std::scoped_lock lock{mutex_};
    for (const MPI_Request& variable : variables) {
      ActiveRequests::Entry* entry =
          variable == MPI_REQUEST_NULL ? nullptr : active_.unlink(variable, &variable);
      *held++ = entry;
      if (variable != MPI_REQUEST_NULL) see(awaited_of(entry, variable));
    }
  }
  /// For held requests that have ended.
  void recycle(std::span<ActiveRequests::Entry* const> held) {
    const std::scoped_lock lock{mutex_};
    for (ActiveRequests::Entry* entry : held) {
      if (entry != nullptr) active_.recycle(*entry);
    }
  }
  [[nodiscard]] std::size_t count_unshared() const { return active_.size(); }

  /// What a wait for the request in `variable` waits for.
  note::Awaited awaited_in(const MPI_Request* variable) {
    if (*variable != MPI_REQUEST_NULL) {
      const std::scoped_lock lock{mutex_};
      if (const ActiveRequests::Entry* entry = active_.find(*variable, variable))
        return entry->request.awaited;
    }
    return awaited_of_inactive(*variable);
  }
  note::Awaited awaited_of(const ActiveRequests::Entry* entry, MPI_Request handle) {
    if (entry != nullptr) [[likely]] {
      return entry->request.awaited;
    }
    return awaited_of_inactive(handle);
  }

  /// The id of an active request.
  std::int64_t id_of(MPI_Request handle);

  /// Returns the request's id, unless another thread is waiting for it.
  std::int64_t note_cancel(const MPI_Request* variable);
  [[nodiscard]] bool may_be_cancelled(const PendingRequest& request) const {
    return request.cancel_asked || cancel_missed_;
  }

  /// Small numbers for persistent requests.
  std::int64_t new_handle();
  void release_handle(std::int64_t handle);

  HandleMap<MPI_Request, PersistentRequest> persistent;
  HandleMap<MPI_Message, op::Probe> messages;

 private:
  std::int64_t next_id_of_other_thread();
  note::Awaited awaited_of_inactive(MPI_Request handle) noexcept;

  bool threads_share_it_;
  TableMutex mutex_;
  Word first_thread_ = thread_anchor();
  std::int64_t last_id_ = 0;
  std::int64_t other_threads_ = 0;
  ActiveRequests active_;
  std::atomic<bool> cancel_missed_ = false;
  std::int64_t handle_count_ = 0;
  std::vector<std::int64_t> free_handles_;
};

}  // namespace tracefold::mpi
