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
#elif defined(__aarch64__)
  // Like rdtsc, this waits for no earlier instruction; the decoder keeps the times in order.
  Ticks ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#elif defined(__powerpc64__)
  return __builtin_ppc_get_timebase();
#else
  return monotonic_now();
#endif
}

/// Both clocks at one moment.
struct ClockReading {
  Ticks ticks;
  Nanoseconds time;
};

/// The line through two readings, even if a coarse counter has hardly moved between them.
TickScale scale_through(ClockReading first, ClockReading last);

class Clock {
 public:
  Clock();
  /// That of another process, for its scale.
  Clock(bool uses_counter, ClockReading start) : uses_counter_{uses_counter}, start_{start} {}

  /// False if read_counter() cannot be trusted to run at one rate on all cores.
  [[nodiscard]] bool uses_counter() const { return uses_counter_; }
  [[nodiscard]] Ticks now() const { return uses_counter_ ? read_counter() : monotonic_now(); }
  [[nodiscard]] Nanoseconds start_time() const { return start_.time; }

  /// The line through the clock's start and this moment. Every tick read so far lies between the two, so
  /// no calibration is needed and no error grows with the length of the run.
  [[nodiscard]] TickScale scale() const { return scale_up_to(read_both()); }
  [[nodiscard]] TickScale scale_up_to(ClockReading last) const;

  [[nodiscard]] ClockReading read_both() const;
  [[nodiscard]] ClockReading start() const { return start_; }

 private:
  bool uses_counter_;
  ClockReading start_;
};

}  // namespace tracefold
