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

inline MPI_Request handle_in(const MPI_Request* request) {
  return request == nullptr ? MPI_REQUEST_NULL : *request;
}

/// None, if the call is going to refuse them.
inline std::span<const MPI_Request> requests_in(int count, const MPI_Request* requests) {
  return {requests, requests == nullptr ? 0 : static_cast<std::size_t>(std::max(count, 0))};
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

/// Adds to a note's list, and returns how long that is now.
inline std::size_t list_unless_finished(NoteWriter& writer, std::size_t count, const note::Awaited& awaited) {
  if (awaited.kind() == note::Kind::Finished) return count;
  writer.list(count, awaited);
  return count + 1;
}

/// Looks up only as many as can be listed. `awaited_at` takes an index.
void await_requests(Call& call, std::span<const MPI_Request> handles, auto awaited_at) {
  NoteWriter writer = call.notes();
  if (!writer) return;
  writer.begin();
  std::size_t count = 0;
  for (std::size_t i = 0; i < handles.size(); ++i) {
    if (handles[i] == MPI_REQUEST_NULL) continue;
    count = count < note::kMostListed ? list_unless_finished(writer, count, awaited_at(i)) : count + 1;
  }
  writer.publish(call.blocking_head(count).plus(count));
}

[[gnu::noinline, gnu::cold]] inline void list_polled(std::span<const MPI_Request> requests) noexcept {
  // Even a poll for nothing counts towards the end of the listing.
  Call::list_polled(note::Awaited::of(note::Kind::Finished, op::kNoComm));
  std::size_t count = 0;
  for (const MPI_Request& request : requests) {
    const note::Awaited awaited = Call::requests().awaited_in(&request);
    if (awaited.kind() == note::Kind::Finished) continue;
    // More than the list holds are not worth looking up.
    if (++count > note::kMostListed)
      return Call::list_polled(note::Awaited::of(note::Kind::Other, op::kNoComm));
    Call::list_polled(awaited);
  }
}

[[gnu::noinline, gnu::cold]] inline bool is_error_in_status(int result) {
  int error_class = MPI_SUCCESS;
  PMPI_Error_class(result, &error_class);
  return error_class == MPI_ERR_IN_STATUS;
}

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

  note::Awaited awaited_at(std::size_t index) {
    return Call::requests().awaited_of(entries_.data()[index], before_[index]);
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
    if (request != nullptr || requests_[index] == MPI_REQUEST_NULL) has_ended_any_ = true;
  }

  [[nodiscard]] bool was_in_vain() const { return succeeded_ && !has_ended_any_; }

 private:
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
  bool has_ended_any_ = false;
};

enum class Manner : std::uint8_t { Blocks, Polls };

/// `body` makes the call and hands its result to the Completion.
template <Manner TheManner>
int complete_with(Call& call, std::span<MPI_Request> before, const MPI_Request* requests, HeldRequests* held,
                  bool& was_in_vain, auto body) {
  if constexpr (TheManner == Manner::Blocks) {
    await_requests(call, before, [=](std::size_t index) {
      return held != nullptr ? held->awaited_at(index) : Call::requests().awaited_in(requests + index);
    });
  }
  Completion completion{call, before, requests, held};
  const int result = body(completion);
  was_in_vain = completion.was_in_vain();
  return result;
}

template <Manner TheManner>
int complete(Call& call, std::span<MPI_Request> before, const MPI_Request* requests, auto body) {
  bool was_in_vain = false;
  int result = MPI_SUCCESS;
  if (call.may_overlap()) {
    HeldRequests held{before, requests};
    result = complete_with<TheManner>(call, before, requests, &held, was_in_vain, body);
  } else {
    result = complete_with<TheManner>(call, before, requests, nullptr, was_in_vain, body);
  }
  if (TheManner == Manner::Polls && was_in_vain && call.polled_in_vain()) [[unlikely]] {
    list_polled({requests, before.size()});
  }
  return result;
}

template <Manner TheManner>
int complete_among(Call& call, int count, const MPI_Request* requests, auto body) {
  HandlesBefore before{count, requests};
  return complete<TheManner>(call, before.all(), requests, body);
}

/// Gives the entries of a wait back to the table, also if an error handler throws.
class WaitedRequests {
 public:
  WaitedRequests(std::span<const MPI_Request> requests, ActiveRequests::Entry** entries,
                 const LibraryCall& function)
      : requests_{requests}, entries_{entries}, function_{function} {}
  WaitedRequests(const WaitedRequests&) = delete;
  WaitedRequests& operator=(const WaitedRequests&) = delete;
  [[gnu::always_inline]] ~WaitedRequests() {
    if (!succeeded_) [[unlikely]] {
      put_back(requests_, entries_, function_);
    }
  }

  void succeed() {
    succeeded_ = true;
    Call::requests().recycle({entries_, requests_.size()});
  }

 private:
  [[gnu::noinline, gnu::cold]] static void put_back(std::span<const MPI_Request> requests,
                                                    ActiveRequests::Entry** entries,
                                                    const LibraryCall& function) noexcept {
    Call::safely([&] {
      Call::requests().end_hold(requests, requests.data(), entries);
      Call::note_failure_of(function);
    });
  }

  std::span<const MPI_Request> requests_;
  ActiveRequests::Entry** entries_;
  const LibraryCall& function_;
  bool succeeded_ = false;
};

/// For MPI_Wait and MPI_Waitall, where one look-up serves both the note before the call and the records after
/// it. `entries` has room for each request. The `arguments` are those of `real`.
int complete_all(Call& call, std::span<const MPI_Request> requests, ActiveRequests::Entry** entries,
                 const MPI_Status* statuses, auto* real, auto... arguments) {
  NoteWriter writer = call.notes();
  std::size_t count = 0;
  if (writer) writer.begin();
  Call::requests().hold_awaited(requests, entries, [&count, &writer](const note::Awaited& awaited) {
    if (writer) count = list_unless_finished(writer, count, awaited);
  });
  if (writer) writer.publish(call.blocking_head().plus(count));

  WaitedRequests waited{requests, entries, call.function()};
  const int result = call.forward(real, arguments...);
  if (result == MPI_SUCCESS) [[likely]] {
    Call::safely([=, &call] {
      for (std::size_t i = 0; i < requests.size(); ++i) {
        if (entries[i] != nullptr) record_completion(call, entries[i]->request, statuses[i]);
      }
    });
    waited.succeed();
  } else if (is_error_in_status(result)) {
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (entries[i] == nullptr || statuses[i].MPI_ERROR != MPI_SUCCESS) continue;
      Call::safely([=, &call] { record_completion(call, entries[i]->request, statuses[i]); });
      Call::requests().recycle({entries + i, 1});
      entries[i] = nullptr;
    }
  }
  return result;
}

}  // namespace tracefold::mpi::meaning
