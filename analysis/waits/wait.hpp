// The kinds of waiting, and all else that the analysis measures by call path and thread.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/call_tree.hpp"

namespace tracefold::waits {

/// Nanoseconds since the run began, on rank 0's clock. Differences of them have this type too.
using Instant = std::int64_t;
inline constexpr Instant kBeforeAll = INT64_MIN / 4;
inline constexpr Instant kAfterAll = INT64_MAX / 4;

/// The waits that are traced back to their causes.
enum class WaitKind : std::uint8_t {
  LateSender,
  LateReceiver,
  AtBarrier,
  AtNxn,
  EarlyReduce,
  LateBroadcast,
  EarlyScan,
  InProbe,
  OtherCollective,
  AtThreadBarrier,
  AtImplicitBarrier,
  ForTasks,
  ForOpenMpLock,
  ForMutex,
  ForCondition,
  InJoin,
  AtFinalize,
};
inline constexpr std::size_t kWaitKinds = static_cast<std::size_t>(WaitKind::AtFinalize) + 1;

constexpr bool is_among_threads(WaitKind kind) {
  return kind >= WaitKind::AtThreadBarrier && kind <= WaitKind::InJoin;
}

/// Starts with the WaitKinds. All are nanoseconds, but for the visits.
enum class Metric : std::uint8_t {
  FirstWait,
  WrongOrderSameSource = kWaitKinds,
  WrongOrderOtherSource,
  LateReceiverAfterSender,
  StalledSend,     ///< A receiver waited while the rank with the non-blocking send computed.
  StalledReceive,  ///< The reverse.
  BarrierCompletion,
  NxnCompletion,
  InitCompletion,
  ForRecorder,  ///< Waiting that goes back to a pause of Tracefold's.
  IdleThreads,  ///< Of a rank's OpenMP workers, by the call path of its first thread.
  Visits,
  Time,
  Unexamined,  ///< In MPI calls that may wait without the trace showing for whom.
  Busy,        ///< Between MPI_Init and MPI_Finalize, without waits and pauses.
  CriticalPath,
  CriticalImbalance,
  FirstShortTerm,
  FirstLongTerm = FirstShortTerm + kWaitKinds,
};
inline constexpr std::size_t kMetrics = static_cast<std::size_t>(Metric::FirstLongTerm) + kWaitKinds;

constexpr Metric metric_of(WaitKind kind, Metric first = Metric::FirstWait) {
  return static_cast<Metric>(static_cast<std::uint8_t>(first) + static_cast<std::uint8_t>(kind));
}

/// Time that a thread spent in one call path, without its callees.
struct Share {
  PathId path = 0;
  Instant time = 0;
};

/// A place in the program.
struct Spot {
  PathId path = CallTree::kTop;
  SiteId site = kUnknownSite;

  [[nodiscard]] std::uint64_t key() const { return std::uint64_t{path} << 32U | site; }
};

}  // namespace tracefold::waits
