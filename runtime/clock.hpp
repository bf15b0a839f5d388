// Hooks read raw ticks; the drain turns them into nanoseconds of CLOCK_MONOTONIC_RAW.
#pragma once

#include <cstdint>

#include "runtime/tick_scale.hpp"

namespace tracefold {

Nanoseconds monotonic_now();
Nanoseconds realtime_now();

/// The processor's own counter where hooks can read it in line, or else the monotonic clock.
inline Ticks read_counter() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#else
  return monotonic_now();
#endif
}

class Clock {
 public:
  Clock();

  /// False if read_counter() cannot be trusted to run at one rate on all cores.
  [[nodiscard]] bool uses_counter() const { return uses_counter_; }
  [[nodiscard]] Ticks now() const { return uses_counter_ ? read_counter() : monotonic_now(); }
  [[nodiscard]] Nanoseconds start_time() const { return start_.time; }

  /// The line through the clock's start and this moment. Every tick read so far lies between the two, so
  /// no calibration is needed and no error grows with the length of the run.
  [[nodiscard]] TickScale scale() const;

 private:
  struct Reading {
    Ticks ticks;
    Nanoseconds time;
  };
  [[nodiscard]] Reading read_both() const;

  bool uses_counter_;
  Reading start_;
};

}  // namespace tracefold
