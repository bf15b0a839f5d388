// Waiting for, testing, cancelling and freeing requests.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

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

inline void record_completion(Call& call, const PendingRequest& request, const MPI_Status& status) {
  using Kind = PendingRequest::Kind;
  if (request.kind == Kind::SendAndReceive) return record_exchange(call, request, status);
  const std::int64_t id = request.id;
  if (id == op::kNoRequest) return;
  int cancelled = 0;
  if (request.kind <= Kind::Receive && Call::requests().may_be_cancelled(request))
    PMPI_Test_cancelled(&status, &cancelled);
  if (cancelled != 0) return call.at_end(op::Cancelled{id});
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

/// The handles given to a call, as they were before it changed them.
class HandlesBefore {
 public:
  HandlesBefore(int count, const MPI_Request* requests)
      : count_{requests == nullptr ? 0 : std::max(count, 0)}, handles_{count_} {
    std::copy_n(requests, count_, handles_.data());
  }
  [[nodiscard]] int size() const { return count_; }
  MPI_Request& operator[](int index) { return handles_.data()[index]; }

 private:
  int count_;
  Scratch<MPI_Request> handles_;
};

/// The requests given to a completion call.
///
/// With threads, a handle that the call frees can be another thread's before the call has returned. So
/// they are taken from the table beforehand, and those that did not complete are put back.
class Completion {
 public:
  Completion(Call& call, int count, MPI_Request* requests)
      : call_{call}, requests_{requests}, before_{count, requests} {
    if (!Call::requests().is_shared_by_threads()) return;
    call.safely([this] {
      held_.reserve(static_cast<std::size_t>(before_.size()));
      for (int i = 0; i < before_.size(); ++i) held_.push_back(take_from_table(i));
    });
  }
  Completion(const Completion&) = delete;
  Completion& operator=(const Completion&) = delete;

  /// Also runs if an error handler throws. A request that failed is gone, and its handle will be reused.
  ~Completion() {
    if (succeeded_ && held_.empty()) return;
    call_.safely([this] {
      for (int i = before_.size(); i-- > 0;) {
        const bool is_gone = requests_[i] == MPI_REQUEST_NULL;
        const std::optional<PendingRequest> request = is_gone || !held_.empty() ? take(i) : std::nullopt;
        if (request && !is_gone) Call::requests().put_back(before_[i], requests_ + i, *request);
      }
      if (!succeeded_) call_.note_failure();
    });
  }

  /// Runs `describe`, which calls done() for each completed request. With several statuses, each may say
  /// for itself whether its request did.
  template <class Describe>
  int finish(int result, Describe describe) {
    succeeded_ = result == MPI_SUCCESS;
    int error_class = MPI_SUCCESS;
    if (!succeeded_) PMPI_Error_class(result, &error_class);
    if (succeeded_ || error_class == MPI_ERR_IN_STATUS) call_.safely(describe);
    return result;
  }

  void done(int index, const MPI_Status& status) {
    if (index < 0 || index >= before_.size() || (!succeeded_ && status.MPI_ERROR != MPI_SUCCESS)) return;
    if (const std::optional<PendingRequest> request = take(index)) record_completion(call_, *request, status);
    before_[index] = MPI_REQUEST_NULL;
  }

 private:
  std::optional<PendingRequest> take_from_table(int index) {
    return before_[index] == MPI_REQUEST_NULL ? std::nullopt
                                              : Call::requests().take(before_[index], requests_ + index);
  }

  std::optional<PendingRequest> take(int index) {
    return held_.empty() ? take_from_table(index)
                         : std::exchange(held_[static_cast<std::size_t>(index)], std::nullopt);
  }

  Call& call_;
  MPI_Request* requests_;
  HandlesBefore before_;
  std::vector<std::optional<PendingRequest>> held_;
  bool succeeded_ = false;
};

class StatusesOut {
 public:
  StatusesOut(int count, MPI_Status* given)
      : own_{given == MPI_STATUSES_IGNORE ? count : 0},
        statuses_{given == MPI_STATUSES_IGNORE ? own_.data() : given} {}
  [[nodiscard]] MPI_Status* get() const { return statuses_; }

 private:
  Scratch<MPI_Status> own_;
  MPI_Status* statuses_;
};

struct Wait {
  static int run(Call& call, auto* real, MPI_Request* request, MPI_Status* given) {
    Completion completion{call, 1, request};
    const StatusOut status{given};
    return completion.finish(call.forward(real, request, status.get()),
                             [&] { completion.done(0, *status.get()); });
  }
};

struct Test {
  static int run(Call& call, auto* real, MPI_Request* request, int* flag, MPI_Status* given) {
    Completion completion{call, 1, request};
    const StatusOut status{given};
    return completion.finish(call.forward(real, request, flag, status.get()), [&] {
      if (*flag != 0) completion.done(0, *status.get());
    });
  }
};

struct Waitany {
  static int run(Call& call, auto* real, int count, MPI_Request* requests, int* index, MPI_Status* given) {
    Completion completion{call, count, requests};
    const StatusOut status{given};
    return completion.finish(call.forward(real, count, requests, index, status.get()),
                             [&] { completion.done(*index, *status.get()); });
  }
};

struct Testany {
  static int run(Call& call, auto* real, int count, MPI_Request* requests, int* index, int* flag,
                 MPI_Status* given) {
    Completion completion{call, count, requests};
    const StatusOut status{given};
    return completion.finish(call.forward(real, count, requests, index, flag, status.get()), [&] {
      if (*flag != 0) completion.done(*index, *status.get());
    });
  }
};

struct Waitall {
  static int run(Call& call, auto* real, int count, MPI_Request* requests, MPI_Status* given) {
    Completion completion{call, count, requests};
    const StatusesOut statuses{count, given};
    return completion.finish(call.forward(real, count, requests, statuses.get()), [&] {
      for (int i = 0; i < count; ++i) completion.done(i, statuses.get()[i]);
    });
  }
};

struct Testall {
  static int run(Call& call, auto* real, int count, MPI_Request* requests, int* flag, MPI_Status* given) {
    Completion completion{call, count, requests};
    const StatusesOut statuses{count, given};
    const int result = call.forward(real, count, requests, flag, statuses.get());
    return completion.finish(result, [&] {
      for (int i = 0; i < count; ++i) {
        if (*flag != 0 || (result != MPI_SUCCESS && requests[i] == MPI_REQUEST_NULL))
          completion.done(i, statuses.get()[i]);
      }
    });
  }
};

struct CompleteSome {
  static int run(Call& call, auto* real, int count, MPI_Request* requests, int* done_count, int* indices,
                 MPI_Status* given) {
    Completion completion{call, count, requests};
    const StatusesOut statuses{count, given};
    return completion.finish(call.forward(real, count, requests, done_count, indices, statuses.get()), [&] {
      for (int i = 0; *done_count != MPI_UNDEFINED && i < *done_count; ++i)
        completion.done(indices[i], statuses.get()[i]);
    });
  }
};

/// The completion is recorded here, and the call that later frees the request finds nothing more to say.
struct RequestGetStatus {
  static int run(Call& call, auto* real, MPI_Request request, int* flag, MPI_Status* given) {
    const StatusOut status{given};
    return call.on_success(call.forward(real, request, flag, status.get()), [&] {
      const std::optional<PendingRequest> done =
          *flag != 0 ? Call::requests().take(request, nullptr) : std::nullopt;
      if (!done) return;
      Call::requests().put_back(request, nullptr, {});
      record_completion(call, *done, *status.get());
    });
  }
};

/// Noted beforehand, since another thread's wait may return before this call does.
struct Cancel {
  static int run(Call& call, auto* real, MPI_Request* request) {
    const std::int64_t id = request == nullptr ? op::kNoRequest : Call::requests().note_cancel(request);
    return call.on_success(call.forward(real, request), [&] {
      if (id != op::kNoRequest) call.at_start(op::Cancel{id});
    });
  }
};

struct RequestFree {
  static int run(Call& call, auto* real, MPI_Request* request) {
    if (request == nullptr) return call.forward(real, request);
    const std::optional<PendingRequest> active = Call::requests().take(*request, request);
    const std::optional<PersistentRequest> persistent = Call::requests().persistent.take(*request);
    const bool is_tracked = active && active->id != op::kNoRequest;
    // This is the last chance to learn what a receive got, or whether a cancel took effect.
    const bool has_outcome =
        is_tracked && (active->kind != PendingRequest::Kind::Send || active->cancel_asked);
    MPI_Status status{};
    int complete = 0;
    if (has_outcome) PMPI_Request_get_status(*request, &complete, &status);
    return call.on_success(call.forward(real, request), [&] {
      if (complete != 0) {
        record_completion(call, *active, status);
      } else if (is_tracked) {
        call.at_end(op::RequestFree{active->id});
        if (active->kind != PendingRequest::Kind::Send)
          call.host().note_gap(
              "a request was freed before it completed, so what it received is not recorded");
      }
      if (!persistent) return;
      Call::requests().release_handle(persistent->message.handle);
      call.at_end(op::Release{persistent->message.handle});
    });
  }
};

}  // namespace tracefold::mpi::meaning
