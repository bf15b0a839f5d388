#pragma once

#include <mpi.h>
#include <pthread.h>

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "adapters/mpi/handles.hpp"
#include "model/operations.hpp"

namespace tracefold::mpi {

/// What the record of a request's completion will need. It holds no MPI handle that could be freed first.
struct PendingRequest {
  enum class Kind : std::uint8_t {
    Send,
    Receive,
    PartitionedReceive,  ///< Gets exactly what was posted.
    SendAndReceive,
    Collective,
    RemoteAccess,
    FileRead,
    FileWrite,
  };

  Kind kind = Kind::Send;
  bool cancel_asked = false;
  std::int64_t id = op::kNoRequest;
  std::int64_t send_id = op::kNoRequest;  ///< Of a SendAndReceive, whose `id` is the receive's.
  op::Send posted{};                      ///< `comm` is also the window or file.
  op::CollectiveDone collective{};
};

struct PlannedCollective {
  op::Collective call;
  std::vector<std::int64_t> arguments;
};

struct PersistentRequest {
  PendingRequest::Kind kind = PendingRequest::Kind::Send;
  op::Persist message{.comm = op::kNoComm};
  std::shared_ptr<const PlannedCollective> collective;
};

/// The active requests, persistent requests and matched messages of this process.
///
/// A library may give the same handle to all requests that are complete from the start. So a handle leads
/// to a list, in which the address of the program's variable decides, or else age.
class RequestTable {
 public:
  explicit RequestTable(bool threads_share_it)
      : persistent{threads_share_it},
        messages{threads_share_it},
        threads_share_it_{threads_share_it},
        mutex_{threads_share_it} {}

  [[nodiscard]] bool is_shared_by_threads() const { return threads_share_it_; }

  std::int64_t next_id();
  void add(const MPI_Request* variable, const PendingRequest& request) {
    insert(*variable, variable, request, false);
  }
  std::optional<PendingRequest> take(MPI_Request handle, const MPI_Request* variable);
  /// Undoes the latest take() of that handle.
  void put_back(MPI_Request handle, const MPI_Request* variable, const PendingRequest& request) {
    insert(handle, variable, request, true);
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
  /// In a ring with the others of its handle.
  struct Entry {
    PendingRequest request;
    const MPI_Request* variable;
    std::uint32_t older;
    std::uint32_t newer;
  };

  void insert(MPI_Request handle, const MPI_Request* variable, const PendingRequest& request, bool as_oldest);
  [[nodiscard]] std::uint32_t choose(std::uint32_t oldest, const MPI_Request* variable) const;

  bool threads_share_it_;
  TableMutex mutex_;
  pthread_t first_thread_ = pthread_self();
  std::int64_t last_id_ = 0;
  std::int64_t other_threads_ = 0;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> free_entries_;
  FlatMap<std::uint64_t, std::uint32_t> oldest_by_handle_;
  std::atomic<bool> cancel_missed_ = false;
  std::int64_t handle_count_ = 0;
  std::vector<std::int64_t> free_handles_;
};

}  // namespace tracefold::mpi
