// The layout of a thread's Waits, which the MPI wrappers write and the hang analysis reads.
// It is stored in journals: append, never reorder. docs/journal.md describes it.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/whereabouts.hpp"

namespace tracefold::note {

/// Stands for an MPI function's name, and is the same for its large-count form.
using Mark = std::uint32_t;
inline constexpr Mark kMarkMask = 0xff'ffff;

constexpr Mark mark_of(std::string_view name) {
  if (name.ends_with("_c")) name.remove_suffix(2);
  std::uint32_t hash = 2166136261U;  // FNV-1a
  for (const char letter : name) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return hash & kMarkMask;
}

enum class Kind : std::uint8_t {
  Other,     ///< A request about which nothing is known.
  Finished,  ///< A request that is known to be complete.
  Send,
  Receive,
  Matched,   ///< The receive of a message that a probe has taken.
  Exchange,  ///< Both halves of an MPI_Isendrecv. Peer and tag are the receive's.
  Collective,
  Window,  ///< A lock, an access or the end of an epoch.
  File,
};
inline constexpr unsigned kKinds = static_cast<unsigned>(Kind::File) + 1;

/// One thing that a call waits for. Peers and tags are as in operations.hpp.
struct Awaited {
  std::uint64_t what = 0;
  std::uint64_t whom = 0;

  /// For a collective, `peer` is the root, `tag` its number on the communicator or 0, and `call` started it.
  static constexpr Awaited of(Kind kind, std::int64_t comm, std::int64_t peer = -1, std::int64_t tag = -1,
                              Mark call = 0) {
    return {static_cast<std::uint64_t>(comm) << 32U | call << 8U | static_cast<std::uint8_t>(kind),
            static_cast<std::uint64_t>(peer) << 32U | static_cast<std::uint32_t>(tag)};
  }

  [[nodiscard]] constexpr Kind kind() const { return static_cast<Kind>(what & 0xffU); }
  [[nodiscard]] constexpr Mark call() const { return what >> 8U & kMarkMask; }
  [[nodiscard]] constexpr std::int64_t comm() const { return static_cast<std::int64_t>(what) >> 32U; }
  [[nodiscard]] constexpr std::int64_t peer() const { return static_cast<std::int64_t>(whom) >> 32U; }
  [[nodiscard]] constexpr std::int64_t tag() const { return static_cast<std::int32_t>(whom); }
  [[nodiscard]] constexpr std::uint64_t sum() const { return what + whom; }
  bool operator==(const Awaited&) const = default;
};

enum class State : std::uint8_t { None, Blocks, Polls };

/// It is written last, and is zero while there is no note.
struct Head {
  static constexpr std::uint64_t kStateMask = 3;
  static constexpr std::uint64_t kAmongThreads = 4;       ///< MPI_THREAD_MULTIPLE
  static constexpr std::uint64_t kPollsForMore = 8;       ///< Than are listed.
  static constexpr std::uint64_t kHasOtherRequests = 16;  ///< Active ones, beside the call's own.
  std::uint64_t word = 0;

  static constexpr Head of(State state, Mark call, std::uint64_t flags = 0) {
    return {call << 8U | flags | static_cast<std::uint8_t>(state)};
  }
  /// With so many more things awaited. Only the first kMostListed of all are listed.
  [[nodiscard]] constexpr Head plus(std::uint64_t count) const { return {word + (count << 32U)}; }

  [[nodiscard]] constexpr bool has(std::uint64_t flag) const { return (word & flag) != 0; }
  [[nodiscard]] constexpr State state() const { return static_cast<State>(word & kStateMask); }
  [[nodiscard]] constexpr Mark call() const { return word >> 8U & kMarkMask; }
  [[nodiscard]] constexpr std::size_t count() const { return word >> 32U; }
};

inline constexpr std::size_t kMostListed = 43;
inline constexpr std::size_t kCountSlots = 32;

// Where things are among the words.
inline constexpr std::size_t kHead = 0;
inline constexpr std::size_t kCheck = 1;       ///< The sum of the head, the list, and the first poll's time.
inline constexpr std::size_t kLatestSend = 2;  ///< An Awaited, which outlasts its call, and then its sum.
inline constexpr std::size_t kList = 6;
inline constexpr std::size_t kFirstPoll = kList + 2 * kMostListed;  ///< In ticks, as are the next two.
inline constexpr std::size_t kLatestPoll = kFirstPoll + 1;
inline constexpr std::size_t kNextListing = kFirstPoll + 2;
inline constexpr std::size_t kListingBudget = kFirstPoll + 3;
/// Each has a communicator in its upper half, and the number of its latest collective in the lower.
inline constexpr std::size_t kCounts = kFirstPoll + 4;
static_assert(kCounts + kCountSlots == Waits::kWords);

constexpr std::size_t count_slot(std::int64_t comm) {
  return kCounts + static_cast<std::size_t>(comm) % kCountSlots;
}

/// For words that were read while their thread went on. The counts and a row of polls outlast single calls.
constexpr void drop_blocking_note(Waits& waits) {
  if (Head{static_cast<std::uint64_t>(waits.words[kHead])}.state() != State::Polls) waits.words[kHead] = 0;
  waits.words[kLatestSend] = 0;
}

}  // namespace tracefold::note
