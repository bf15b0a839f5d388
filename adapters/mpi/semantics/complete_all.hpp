// For a call that ends all its requests, unless it fails.
#pragma once

#include "adapters/mpi/semantics/request_ends.hpp"
#include "adapters/mpi/semantics/request_lists.hpp"

namespace tracefold::mpi::meaning {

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
