// Waiting for, testing, cancelling and freeing requests.
#pragma once

#include "adapters/mpi/semantics/complete_all.hpp"
#include "adapters/mpi/semantics/complete_some.hpp"

namespace tracefold::mpi::meaning {

struct Wait : Frequent {
  static int run(Call& call, auto* real, MPI_Request* request, MPI_Status* given) {
    const StatusOut status{given};
    ActiveRequests::Entry* entry = nullptr;
    return complete_all(call, requests_in(1, request), &entry, status.get(), real, request, status.get());
  }
};

struct Test : Frequent {
  static int run(Call& call, auto* real, MPI_Request* request, int* flag, MPI_Status* given) {
    const StatusOut status{given};
    MPI_Request before = handle_in(request);
    return complete<Manner::Polls>(call, {&before, 1}, request, [&](Completion& completion) {
      return completion.finish(call.forward(real, request, flag, status.get()), [&] {
        if (*flag != 0) completion.done(0, *status.get());
      });
    });
  }
};

struct Waitany : Frequent {
  static int run(Call& call, auto* real, int count, MPI_Request* requests, int* index, MPI_Status* given) {
    const StatusOut status{given};
    return complete_among<Manner::Blocks>(call, count, requests, [&](Completion& completion) {
      return completion.finish(call.forward(real, count, requests, index, status.get()),
                               [&] { completion.done(*index, *status.get()); });
    });
  }
};

struct Testany : Frequent {
  static int run(Call& call, auto* real, int count, MPI_Request* requests, int* index, int* flag,
                 MPI_Status* given) {
    const StatusOut status{given};
    return complete_among<Manner::Polls>(call, count, requests, [&](Completion& completion) {
      return completion.finish(call.forward(real, count, requests, index, flag, status.get()), [&] {
        if (*flag != 0) completion.done(*index, *status.get());
      });
    });
  }
};

struct Waitall : Frequent {
  static int run(Call& call, auto* real, int count, MPI_Request* requests, MPI_Status* given) {
    const StatusesOut statuses{count, given};
    Scratch<ActiveRequests::Entry*> entries{requests == nullptr ? 0 : count};
    return complete_all(call, requests_in(count, requests), entries.data(), statuses.get(), real, count,
                        requests, statuses.get());
  }
};

struct Testall : Frequent {
  static int run(Call& call, auto* real, int count, MPI_Request* requests, int* flag, MPI_Status* given) {
    const StatusesOut statuses{count, given};
    return complete_among<Manner::Polls>(call, count, requests, [&](Completion& completion) {
      const int result = call.forward(real, count, requests, flag, statuses.get());
      return completion.finish(result, [&] {
        for (int i = 0; i < count; ++i) {
          if (*flag != 0 || (result != MPI_SUCCESS && requests[i] == MPI_REQUEST_NULL))
            completion.done(i, statuses.get()[i]);
        }
      });
    });
  }
};

template <Manner TheManner>
struct CompleteSome : Frequent {
  static int run(Call& call, auto* real, int count, MPI_Request* requests, int* done_count, int* indices,
                 MPI_Status* given) {
    const StatusesOut statuses{count, given};
    return complete_among<TheManner>(call, count, requests, [&](Completion& completion) {
      return completion.finish(call.forward(real, count, requests, done_count, indices, statuses.get()), [&] {
        for (int i = 0; *done_count != MPI_UNDEFINED && i < *done_count; ++i)
          completion.done(indices[i], statuses.get()[i]);
      });
    });
  }
};
using Waitsome = CompleteSome<Manner::Blocks>;
using Testsome = CompleteSome<Manner::Polls>;

/// The completion is recorded here, and the call that later frees the request finds nothing more to say.
struct RequestGetStatus {
  static int run(Call& call, auto* real, MPI_Request request, int* flag, MPI_Status* given) {
    const StatusOut status{given};
    return call.on_success(call.forward(real, request, flag, status.get()), [&] {
      const std::optional<PendingRequest> done =
          *flag != 0 ? Call::requests().take(request, nullptr) : std::nullopt;
      if (!done) {
        if (call.polled_in_vain()) list_polled_requests({&request, 1});
        return;
      }
      Call::requests().leave_blank(request);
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
