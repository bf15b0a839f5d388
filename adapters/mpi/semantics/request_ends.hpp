// Records how a request has ended.
#pragma once

#include "adapters/mpi/semantics/meaning.hpp"

namespace tracefold::mpi::meaning {

inline void record_exchange(Call& call, const PendingRequest& request,
                            [[maybe_unused]] const MPI_Status& status) {
  if (request.send_id != op::kNoRequest) call.at_end(op::SendDone{request.send_id});
  if (request.id == op::kNoRequest) return;
  const note::Awaited& posted = request.awaited;
#ifdef MPICH
  // Its status is whatever an earlier request left behind.
  if (posted.peer() == op::kAnyPeer || posted.tag() == op::kAnyTag) {
    call.at_end(op::RequestFree{request.id});
    return call.host().note_gap(
        "MPICH does not say what MPI_Isendrecv received, so its wildcard receives are not recorded");
  }
  call.at_end(op::ReceiveDone{posted.comm(), posted.peer(), posted.tag(), request.capacity, request.id});
  if (static std::atomic<bool> warned; !warned.exchange(true))
    call.host().warn("MPICH does not say what MPI_Isendrecv received, so the size of its buffer is recorded");
#else
  call.at_end(
      op::ReceiveDone{posted.comm(), status.MPI_SOURCE, status.MPI_TAG, bytes_in(status), request.id});
#endif
}

inline bool was_cancelled(const MPI_Status& status) {
  int cancelled = 0;
  PMPI_Test_cancelled(&status, &cancelled);
  return cancelled != 0;
}

inline void record_completion(Call& call, const PendingRequest& request, const MPI_Status& status) {
  using Kind = PendingRequest::Kind;
  if (request.kind == Kind::SendAndReceive) [[unlikely]] {
    return record_exchange(call, request, status);
  }
  const std::int64_t id = request.id;
  if (id == op::kNoRequest) return;
  if (Call::requests().may_be_cancelled(request)) [[unlikely]] {
    if (request.kind <= Kind::Receive && was_cancelled(status)) return call.at_end(op::Cancelled{id});
  }
  const note::Awaited& posted = request.awaited;
  if (request.kind == Kind::Send) return call.at_end(op::SendDone{id});
  if (request.kind == Kind::Receive) [[likely]] {
    return call.at_end(
        op::ReceiveDone{posted.comm(), status.MPI_SOURCE, status.MPI_TAG, bytes_in(status), id});
  }
  switch (request.kind) {
    case Kind::PartitionedReceive:
      return call.at_end(op::ReceiveDone{posted.comm(), posted.peer(), posted.tag(), request.capacity, id});
    case Kind::Collective: return call.at_end(request.collective);
    case Kind::RemoteAccess: return call.at_end(op::RemoteDone{posted.comm(), id});
    default:
      return call.at_end(
          op::FileDone{posted.comm(), request.kind == Kind::FileWrite ? 1 : 0, bytes_in(status), id});
  }
}

[[gnu::noinline, gnu::cold]] inline bool is_error_in_status(int result) {
  int error_class = MPI_SUCCESS;
  PMPI_Error_class(result, &error_class);
  return error_class == MPI_ERR_IN_STATUS;
}

}  // namespace tracefold::mpi::meaning
