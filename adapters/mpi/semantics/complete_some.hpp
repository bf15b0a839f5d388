// For a call that may leave requests active: finds out which of them it has ended.
#pragma once

#include <utility>

#include "adapters/mpi/semantics/request_ends.hpp"
#include "adapters/mpi/semantics/request_lists.hpp"

namespace tracefold::mpi::meaning {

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
    list_polled_requests({requests, before.size()});
  }
  return result;
}

template <Manner TheManner>
int complete_among(Call& call, int count, const MPI_Request* requests, auto body) {
  HandlesBefore before{count, requests};
  return complete<TheManner>(call, before.all(), requests, body);
}

}  // namespace tracefold::mpi::meaning
