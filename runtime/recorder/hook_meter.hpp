#pragma once

#include <atomic>

#include "model/definitions.hpp"
#include "runtime/clock.hpp"

namespace tracefold {

class ThreadRecorder;

/// Finds out what one thread's hooks add to the time between MPI calls, so that a replay can leave it out.
class HookMeter {
 public:
  static constexpr unsigned kFirstSample = 32;
  /// A prime, so that no loop has the same call timed every time.
  static constexpr unsigned kCallsPerSample = 251;

  /// On the recorded thread, while it records nothing.
  void time_events(ThreadRecorder& recorder);

  /// From the return of the library's function to the end of its wrapper.
  void add_call(Ticks spent);

  [[nodiscard]] HookCosts costs(TickScale scale) const;

 private:
  Ticks batch_of_events_ = 0;
  // Another thread may end the measurement.
  std::atomic<Ticks> in_calls_ = 0;
  std::atomic<std::uint64_t> calls_ = 0;
};

}  // namespace tracefold
