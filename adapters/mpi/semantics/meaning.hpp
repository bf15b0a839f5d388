// What the structs of this folder are built from. Each has a static `run`, which makes one call and says what
// it meant.
#pragma once

#include <tuple>

#include "adapters/mpi/call.hpp"
#include "adapters/mpi/datatypes.hpp"
#include "adapters/mpi/statuses.hpp"

namespace tracefold::mpi::meaning {

/// The base of a meaning that also applies while there is no Job.
struct AtAnyTime {};

/// The base of a meaning whose calls can be so short and so many that each gets a lean wrapper of its own.
struct Frequent {};

/// The base of a meaning that only describes a call once it has succeeded, in a static `describe`.
/// If the call may block, a static `announce` comes before it.
template <class Meaning>
struct AfterSuccess {
  static int run(Call& call, auto* real, auto... arguments) {
    if constexpr (requires { Meaning::announce(call, arguments...); }) Meaning::announce(call, arguments...);
    return call.on_success(call.forward(real, arguments...), [&] { Meaning::describe(call, arguments...); });
  }
};

template <std::size_t FromEnd>
auto argument_from_end(auto... arguments) {
  return std::get<sizeof...(arguments) - 1 - FromEnd>(std::tuple{arguments...});
}

/// For a call that is collective over the communicator that is its argument at `Position`.
template <class Meaning, std::size_t Position = 0>
struct AfterMeeting : AfterSuccess<Meaning> {
  static void announce(Call& call, auto... arguments) {
    call.await(call.join(call.peek(std::get<Position>(std::tuple{arguments...}))));
  }
};

/// Counts a collective call on a window or file, and returns what is known of that.
template <class Handle, class Info>
Info count_collective(HandleMap<Handle, Info>& known, Handle handle) {
  Info found;
  known.with(handle, [&found](Info& info) {
    if (info.id != op::kNoComm) ++info.collectives;
    found = info;
  });
  return found;
}

/// Likewise, before one that may block.
template <class Handle, class Info>
Info await_members(Call& call, HandleMap<Handle, Info>& known, Handle handle) {
  const Info info = count_collective(known, handle);
  call.await(call.join(info.id, info.collectives));
  return info;
}

/// Tells a non-blocking call from its blocking twin.
template <class... Arguments>
inline constexpr bool kEndsInRequest =
    std::is_same_v<std::tuple_element_t<sizeof...(Arguments), std::tuple<void, Arguments...>>, MPI_Request*>;

inline std::int64_t bytes_of(std::int64_t count, MPI_Datatype type) {
  return Datatypes::bytes_of(count, type);
}

inline std::int64_t peer_of(int rank) {
  if (rank >= 0) [[likely]] {
    return rank;
  }
  if (rank == MPI_ANY_SOURCE) return op::kAnyPeer;
  if (rank == MPI_PROC_NULL) return op::kNullPeer;
  return rank == MPI_ROOT ? op::kRootPeer : rank;
}

inline std::int64_t tag_of(int tag) { return tag == MPI_ANY_TAG ? op::kAnyTag : tag; }

}  // namespace tracefold::mpi::meaning
