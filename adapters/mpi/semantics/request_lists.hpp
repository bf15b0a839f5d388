// The requests that a call is given, and their part in the note of what a thread waits for.
#pragma once

#include <algorithm>
#include <span>

#include "adapters/mpi/semantics/meaning.hpp"

namespace tracefold::mpi::meaning {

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

[[gnu::noinline, gnu::cold]] inline void list_polled_requests(
    std::span<const MPI_Request> requests) noexcept {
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

}  // namespace tracefold::mpi::meaning
