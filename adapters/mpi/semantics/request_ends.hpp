// Finding out which requests a call has ended, and recording how.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "adapters/mpi/call.hpp"

namespace tracefold::mpi::meaning {

inline void record_exchange(Call& call, const PendingRequest& request,
                            [[maybe_unused]] const MPI_Status& status) {
  if (request.send_id != op::kNoRequest) call.at_end(op::SendDone{request.send_id});
  if (request.id == op::kNoRequest) return;
  const op::Send& posted = request.posted;
#ifdef MPICH
  // Its status is whatever an earlier request left behind.
  if (posted.peer == op::kAnyPeer || posted.tag == op::kAnyTag) {
    call.at_end(op::RequestFree{request.id});
    return call.host().note_gap(
        "MPICH does not say what MPI_Isendrecv received, so its wildcard receives are not recorded");
  }
  call.at_end(op::ReceiveDone{posted.comm, posted.peer, posted.tag, posted.bytes, request.id});
  if (static std::atomic<bool> warned; !warned.exchange(true))
    call.host().warn("MPICH does not say what MPI_Isendrecv received, so the size of its buffer is recorded");
#else
  call.at_end(op::ReceiveDone{posted.comm, status.MPI_SOURCE, status.MPI_TAG, bytes_in(status), request.id});
#endif
}

inline bool was_cancelled(const MPI_Status& status) {
  int cancelled = 0;
  PMPI_Test_cancelled(&status, &cancelled);
  return cancelled != 0;
}

inline void record_completion(Call& call, const PendingRequest& request, const MPI_Status& status) {
  using Kind = PendingRequest::Kind;
  if (request.kind == Kind::SendAndReceive) return record_exchange(call, request, status);
  const std::int64_t id = request.id;
  if (id == op::kNoRequest) return;
  if (Call::requests().may_be_cancelled(request)) [[unlikely]] {
    if (request.kind <= Kind::Receive && was_cancelled(status)) return call.at_end(op::Cancelled{id});
  }
  const op::Send& posted = request.posted;
  switch (request.kind) {
    case Kind::Send: return call.at_end(op::SendDone{id});
    case Kind::Receive:
      return call.at_end(
          op::ReceiveDone{posted.comm, status.MPI_SOURCE, status.MPI_TAG, bytes_in(status), id});
    case Kind::PartitionedReceive:
      return call.at_end(op::ReceiveDone{posted.comm, posted.peer, posted.tag, posted.bytes, id});
    case Kind::Collective: return call.at_end(request.collective);
    case Kind::RemoteAccess: return call.at_end(op::RemoteDone{posted.comm, id});
    default:
      return call.at_end(
          op::FileDone{posted.comm, request.kind == Kind::FileWrite ? 1 : 0, bytes_in(status), id});
  }
}

inline MPI_Request handle_in(const MPI_Request* request) {
  return request == nullptr ? MPI_REQUEST_NULL : *request;
}

/// The handles given to a call, as they were before it changed them.
class HandlesBefore {
 public:
  HandlesBefore(int count, const MPI_Request* requests)
      : count_{requests == nullptr ? 0 : std::max(count, 0)}, handles_{count_} {
    MPI_Request* copies = handles_.data();
    if (count_ < 1 || count_ > 4) {
      std::copy_n(requests, count_, copies);
      return;
    }
    // Four copies, some of them the same, cost less than a call of memcpy.
    const int last = count_ - 1;
    copies[0] = requests[0];
    copies[last >> 1] = requests[last >> 1];
    copies[count_ >> 1] = requests[count_ >> 1];
    copies[last] = requests[last];
  }
  std::span<MPI_Request> all() { return {handles_.data(), static_cast<std::size_t>(count_)}; }

 private:
  int count_;
  Scratch<MPI_Request> handles_;
};

/// With threads, a handle that a call frees can be another thread's before the call has returned. So the
/// requests are taken from the table beforehand, and those that did not complete are put back.
class HeldRequests {
 public:
  HeldRequests(std::span<const MPI_Request> before, const MPI_Request* requests)
      : before_{before}, requests_{requests}, entries_{static_cast<int>(before.size())} {
    Call::requests().hold(before, requests, entries_.data());
  }
  HeldRequests(const HeldRequests&) = delete;
  HeldRequests& operator=(const HeldRequests&) = delete;
  ~HeldRequests() {
    Call::safely([this] { Call::requests().end_hold(before_, requests_, entries_.data()); });
  }

  const PendingRequest* at(std::size_t index) {
    const ActiveRequests::Entry* entry = entries_.data()[index];
    return entry == nullptr ? nullptr : &entry->request;
  }

 private:
  std::span<const MPI_Request> before_;
  const MPI_Request* requests_;
  Scratch<ActiveRequests::Entry*> entries_;
};

/// The requests given to a completion call. A handle in `before` becomes null once its end is recorded.
class Completion {
 public:
  Completion(Call& call, std::span<MPI_Request> before, const MPI_Request* requests, HeldRequests* held)
      : call_{call}, before_{before}, requests_{requests}, held_{held} {}
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;

  /// Also runs if an error handler throws.
  [[gnu::always_inline]] ~Completion() {
    if (succeeded_) [[likely]] {
      return;
    }
    if (held_ == nullptr) forget_failed(before_, requests_);
    Call::safely([this] { call_.note_failure(); });
  }

  /// Runs `describe`, which calls done() for each completed request. With several statuses, each may say
  /// for itself whether its request did.
  template <class Describe>
  int finish(int result, Describe describe) {
    succeeded_ = result == MPI_SUCCESS;
    if (succeeded_ || is_error_in_status(result)) [[likely]] {
      Call::safely(describe);
    }
    return result;
  }

  void done(int position, const MPI_Status& status) {
    const auto index = static_cast<std::size_t>(position);
    if (index >= before_.size() || (!succeeded_ && status.MPI_ERROR != MPI_SUCCESS)) return;
    MPI_Request handle = std::exchange(before_[index], MPI_REQUEST_NULL);
    if (handle == MPI_REQUEST_NULL) return;
    const PendingRequest* request =
        held_ != nullptr ? held_->at(index) : Call::requests().take_unshared(handle, requests_ + index);
    if (request != nullptr) record_completion(call_, *request, status);
  }

 private:
  [[gnu::noinline, gnu::cold]] static bool is_error_in_status(int result) {
    int error_class = MPI_SUCCESS;
    PMPI_Error_class(result, &error_class);
    return error_class == MPI_ERR_IN_STATUS;
  }

  /// A request that failed is gone, and its handle will be reused.
  [[gnu::noinline, gnu::cold]] static void forget_failed(std::span<const MPI_Request> before,
                                                         const MPI_Request* requests) noexcept {
    for (std::size_t i = before.size(); i-- > 0;) {
      if (before[i] != MPI_REQUEST_NULL && requests[i] == MPI_REQUEST_NULL)
        Call::requests().take_unshared(before[i], requests + i);
    }
  }

  Call& call_;
  std::span<MPI_Request> before_;
  const MPI_Request* requests_;
  HeldRequests* held_;
  bool succeeded_ = false;
};

/// Runs `body`, which makes the call and hands its result to the Completion.
int complete(Call& call, std::span<MPI_Request> before, const MPI_Request* requests, auto body) {
  const auto run = [&](HeldRequests* held) {
    Completion completion{call, before, requests, held};
    return body(completion);
  };
  if (!call.may_overlap()) return run(nullptr);
  HeldRequests held{before, requests};
  return run(&held);
}

int complete_one(Call& call, const MPI_Request* request, auto body) {
  MPI_Request before = handle_in(request);
  return complete(call, {&before, 1}, request, body);
}

int complete_among(Call& call, int count, const MPI_Request* requests, auto body) {
  HandlesBefore before{count, requests};
  return complete(call, before.all(), requests, body);
}

}  // namespace tracefold::mpi::meaning
