// A rank's events, boiled down to the calls that communicate.
#pragma once

#include <vector>

#include "analysis/waits/cast.hpp"

namespace tracefold::waits {

inline constexpr std::int64_t kLargestSmallMessage = 1024;

/// Who needs whom in a collective.
enum class Shape : std::uint8_t { Barrier, AllToAll, FromRoot, ToRoot, Scan, Init, Finalize };

/// One thing that a call starts, ends, or both.
struct Part {
  enum class Role : std::uint8_t { Nothing, Send, Receive, Probe, Join };

  Role role = Role::Nothing;
  bool starts = false;
  bool ends = false;
  bool is_belated = false;  ///< It started earlier than this, but too long before its end said what it was.
  bool is_synchronous = false;

  Shape shape = Shape::Barrier;
  bool is_loose = false;  ///< Whether a member may well leave before the others have come.
  bool is_root = false;
  bool gives = false;
  bool takes = false;

  std::uint32_t slot = 0;  ///< Joins an end to its start. It is used again after that.
  CommId comm = 0;
  std::uint32_t peer = kNone;
  std::int32_t tag = 0;
  std::int64_t bytes = 0;
  /// Of a request: its thread's longest stretch outside MPI before it ended, from this call's enter.
  Instant away_from = 0;
  Instant away_until = 0;
};

/// One thing that a call has to do with the other threads of its rank.
struct Sync {
  enum class Verb : std::uint8_t {
    // When the call is entered:
    Offer,
    Arrive,
    // When it is left:
    Await,
    Sleep,   ///< On a condition, until it has the mutex again.
    Lead,    ///< It has set a team to work.
    Follow,  ///< Another thread sets this one to work.
    Linger,  ///< In a barrier, until it runs a task.
    Depart,
    Wake,  ///< An OpenMP worker's idleness ends.
    Rest,
  };
  enum class Subject : std::uint8_t {
    Fork,
    Barrier,
    ImplicitBarrier,
    Tasks,
    Ordered,
    OpenMpLock,
    Mutex,
    ThreadStart,
    ThreadEnd,
  };

  Verb verb = Verb::Offer;
  Subject subject = Subject::Fork;
  std::uint64_t number = 0;  ///< Of the team, lock or thread.
  std::uint64_t round = 0;   ///< Tells the barriers of a team apart.
  std::uint32_t members = 0;
};

/// Its times leave out the recorder's pauses at either end. A rank with several threads lists each call
/// twice, when it is entered and when it is left.
struct Call {
  Instant enter = 0;
  Instant leave = 0;
  // Since the thread's call before:
  Instant paused = 0;
  Instant useful = 0;  ///< Outside MPI.
  Instant in_files = 0;
  Instant in_runtime = 0;  ///< The part of `useful` in the threads' libraries.

  Spot spot;
  std::uint32_t location = 0;
  std::uint32_t parts = 0;
  std::uint32_t shares = 0;  ///< Where the time since the call before went.
  std::uint32_t syncs = 0;
  CallKind kind = CallKind::Plain;
  bool has_messages = false;
  bool has_large_messages = false;
  bool is_entered = true;
  bool is_left = true;
  bool only_starts = false;  ///< It is entered and left, and waits for nothing.
};

/// Some calls, with their parts, shares and syncs one after the other. An empty one is the end.
struct Script {
  std::vector<Call> calls;
  std::vector<Part> parts;
  std::vector<Share> shares;
  std::vector<Sync> syncs;

  void clear() {
    calls.clear();
    parts.clear();
    shares.clear();
    syncs.clear();
  }
};

}  // namespace tracefold::waits
