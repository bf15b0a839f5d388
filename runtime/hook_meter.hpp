#pragma once

#include <atomic>

#include "model/definitions.hpp"
#include "runtime/clock.hpp"

namespace tracefold {

class ThreadRecorder;

/// Finds out what one thread's hooks add to the time between MPI calls, so that a replay can leave it out.
class HookMeter {
 public:
  /// On the recorded thread, while it records nothing.
  void time_events(ThreadRecorder& recorder);

  /// Whether to time the work that follows this MPI call.
  bool is_due() {
    // A prime, so that no loop has the same call timed every time.
    constexpr unsigned kCallsPerSample = 127;
    if (--until_sample_ != 0) [[likely]] {
      return false;
    }
    until_sample_ = kCallsPerSample;
    return true;
  }
  void add_call(Ticks spent);

  [[nodiscard]] HookCosts costs(TickScale scale) const;

 private:
  unsigned until_sample_ = 32;
  Ticks batch_of_events_ = 0;
  // Another thread may end the measurement.
  std::atomic<Ticks> in_calls_ = 0;
  std::atomic<std::uint64_t> calls_ = 0;
};

}  // namespace tracefold
