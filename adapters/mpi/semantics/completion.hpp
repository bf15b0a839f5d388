// Waiting for, testing, cancelling and freeing requests.
#pragma once

#include <algorithm>

#include "adapters/mpi/call.hpp"

namespace tracefold::mpi::meaning {

inline void record_completion(Call& call, const PendingRequest& request, const MPI_Status& status) {
  if (request.kind == PendingRequest::Kind::CommCopy)
    return Call::communicators().attach(*request.new_comm, request.comm);
  if (request.id == op::kNoRequest) return;
  int cancelled = 0;
  if (request.cancel_asked) PMPI_Test_cancelled(&status, &cancelled);
  if (cancelled != 0) {
    call.at_end(op::Cancelled{request.id});
  } else if (request.kind == PendingRequest::Kind::Send) {
    call.at_end(op::SendDone{request.id});
  } else if (request.kind == PendingRequest::Kind::Receive) {
    call.at_end(
        op::ReceiveDone{request.comm.id, status.MPI_SOURCE, status.MPI_TAG, bytes_in(status), request.id});
  } else {
    call.at_end(request.collective);
  }
}

/// The requests given to a completion call, as they were before it set their handles to null.
class Completion {
 public:
  Completion(Call& call, int count, MPI_Request* requests)
      : call_{call}, count_{requests == nullptr ? 0 : count}, requests_{requests}, before_{count_} {
    std::copy_n(requests, std::max(count_, 0), before_.data());
  }

  /// Runs `describe`, which calls done() for each completed request.
  template <class Describe>
  int finish(int result, Describe describe) {
    // A request that failed is gone all the same, and its handle will be reused.
    if (result != MPI_SUCCESS) call_.on_success(MPI_SUCCESS, [this] { forget_freed(); });
    return call_.on_success(result, describe);
  }

  void done(int index, const MPI_Status& status) {
    if (index == MPI_UNDEFINED || before_.data()[index] == MPI_REQUEST_NULL) return;
    if (const auto request = Call::requests().take(before_.data()[index], requests_ + index))
      record_completion(call_, *request, status);
  }

 private:
  void forget_freed() {
    for (int i = 0; i < count_; ++i) {
      if (requests_[i] != MPI_REQUEST_NULL || !Call::requests().take(before_.data()[i], requests_ + i))
        continue;
      call_.host().warn(
          "a completion call returned an error, and the messages that it completed are not recorded");
    }
  }

  Call& call_;
  int count_;
  MPI_Request* requests_;
  Scratch<MPI_Request> before_;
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
    return completion.finish(call.forward(real, count, requests, flag, statuses.get()), [&] {
      for (int i = 0; *flag != 0 && i < count; ++i) completion.done(i, statuses.get()[i]);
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

struct Cancel : AfterSuccess<Cancel> {
  static void describe(Call& call, MPI_Request* request) {
    if (const std::int64_t id = Call::requests().note_cancel(request); id != op::kNoRequest)
      call.at_start(op::Cancel{id});
  }
};

struct RequestFree {
  static int run(Call& call, auto* real, MPI_Request* request) {
    if (request == nullptr) return call.forward(real, request);
    // This is the last chance to learn what a receive got, or whether a cancel took effect.
    const std::optional<PendingRequest> active = Call::requests().take(*request, request);
    const std::optional<PersistentRequest> persistent = Call::requests().take_persistent(*request);
    MPI_Status status{};
    int complete = 0;
    if (active && (active->kind == PendingRequest::Kind::Receive || active->cancel_asked))
      PMPI_Request_get_status(*request, &complete, &status);
    return call.on_success(call.forward(real, request), [&] {
      if (complete != 0) {
        record_completion(call, *active, status);
      } else if (active && active->id != op::kNoRequest) {
        call.at_end(op::RequestFree{active->id});
      }
      if (persistent && persistent->message.comm != op::kNoComm)
        call.at_end(op::Release{persistent->message.handle});
    });
  }
};

}  // namespace tracefold::mpi::meaning
