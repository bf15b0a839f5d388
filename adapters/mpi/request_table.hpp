#pragma once

#include <mpi.h>

#include <optional>
#include <vector>

#include "adapters/mpi/communicator_table.hpp"
#include "adapters/mpi/handles.hpp"

namespace tracefold::mpi {

/// What the record of a request's completion will need. It holds no MPI handle that could be freed first.
struct PendingRequest {
  enum class Kind : std::uint8_t { Send, Receive, Collective, CommCopy };

  Kind kind = Kind::Send;
  bool cancel_asked = false;
  std::int64_t id = op::kNoRequest;
  CommInfo comm;
  op::CollectiveDone collective{};
  MPI_Comm* new_comm = nullptr;
};

struct PersistentRequest {
  op::Persist message;
  bool sends = false;
};

/// The active requests, persistent requests and matched messages of this process.
///
/// A library may give the same handle to all requests that are complete from the start. So a handle leads
/// to a list, in which the address of the program's variable decides, or else age.
class RequestTable {
 public:
  explicit RequestTable(bool threads_share_it) : mutex_{threads_share_it} {}

  std::int64_t next_id();
  void add(const MPI_Request* variable, const PendingRequest& request);
  std::optional<PendingRequest> take(MPI_Request handle, const MPI_Request* variable);
  /// Returns the request's id.
  std::int64_t note_cancel(const MPI_Request* variable);

  /// Sets the message's `handle`.
  PersistentRequest add_persistent(MPI_Request handle, PersistentRequest request);
  std::optional<PersistentRequest> find_persistent(MPI_Request handle);
  std::optional<PersistentRequest> take_persistent(MPI_Request handle);

  void add_message(MPI_Message handle, const op::Probe& probe);
  std::optional<op::Probe> take_message(MPI_Message handle);

 private:
  /// In a ring with the others of its handle.
  struct Entry {
    PendingRequest request;
    const MPI_Request* variable;
    std::uint32_t older;
    std::uint32_t newer;
  };

  [[nodiscard]] std::uint32_t choose(std::uint32_t oldest, const MPI_Request* variable) const;

  TableMutex mutex_;
  std::int64_t last_id_ = 0;
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> free_entries_;
  FlatMap<std::uint64_t, std::uint32_t> oldest_by_handle_;
  FlatMap<std::uint64_t, PersistentRequest> persistent_;
  std::vector<std::int64_t> free_persistent_handles_;
  FlatMap<std::uint64_t, op::Probe> messages_;
};

}  // namespace tracefold::mpi
