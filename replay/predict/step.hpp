// A thread's recorded calls, boiled down to what a simulation needs. Times are nanoseconds.
#pragma once

#include "model/operations.hpp"
#include "replay/machine/machine.hpp"

namespace tracefold::predict {

enum class SendMode : std::uint8_t { Standard, Synchronous, Buffered };

/// Whom a rank has to wait for in a collective.
enum class Role : std::uint8_t {
  Equal,      ///< For all.
  Source,     ///< The root of a broadcast or scatter: for all, if its messages need a rendezvous.
  Sink,       ///< The root of a reduction or gather: for all.
  FromRoot,   ///< For the root.
  ToRoot,     ///< For the root, if its message needs a rendezvous.
  Bystander,  ///< For nobody, since it moves no data.
};

struct Step {
  enum class Kind : std::uint8_t {
    Kept,  ///< Takes `time`, which is the recorded one.
    Poll,  ///< Takes `time`, and lets the library work.
    Send,
    Receive,  ///< `time` is for unpacking.
    Probe,
    Meet,     ///< A collective. It takes at least `time`; `peer` counts partners, and `tag` names a series.
    Access,   ///< Puts `bytes` into a window, or gets them if `tag` is 1.
    Flush,    ///< Waits for a window's accesses; if `tag` is 1, only until their buffers are free.
    Await,    ///< Waits for `request`.
    Abandon,  ///< Nobody will wait for `request`.
    Count,    ///< This thread, number `peer`, has made `bytes` operations so far.
    Follow,   ///< Waits until thread `peer` has made `bytes` operations.
    End,
  };

  Kind kind = Kind::End;
  /// Whether it then waits for all that the thread has started without a request.
  bool waits : 1 = false;
  SendMode mode : 2 = SendMode::Standard;
  Role role = Role::Equal;
  Pattern pattern = Pattern::Barrier;
  RegionId region = 0;
  CommId comm = 0;
  float preparing = 0;     ///< Work in the library that comes first, such as packing.
  std::uint32_t peer = 0;  ///< A world rank.
  std::int32_t tag = 0;
  float time = 0;
  float compute = 0;  ///< Before it.
  std::int64_t bytes = 0;
  std::int64_t request = op::kNoRequest;
};

// For the messages that stand in for other things. A program's own tags are not negative.
inline constexpr std::int32_t kNeighbourTag = -2;
inline constexpr std::int32_t kPostTag = -3;
inline constexpr std::int32_t kCompleteTag = -4;

}  // namespace tracefold::predict
