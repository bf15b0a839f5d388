// Hooks read raw ticks; the drain turns them into nanoseconds of CLOCK_MONOTONIC_RAW.
#pragma once

#include <cstdint>

#include "model/event.hpp"

namespace tracefold {

using Ticks = std::uint64_t;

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

/// A straight line from ticks to nanoseconds.
class TickScale {
 public:
  TickScale(Ticks ticks, Nanoseconds time, std::uint64_t rate) : ticks_{ticks}, time_{time}, rate_{rate} {}

  Nanoseconds operator()(Ticks ticks) const { return time_ + length_of(ticks > ticks_ ? ticks - ticks_ : 0); }
  [[nodiscard]] Nanoseconds length_of(Ticks ticks) const {
    __extension__ using Wide = unsigned __int128;
    return static_cast<Nanoseconds>(Wide{ticks} * rate_ >> kRateShift);
  }

  static constexpr unsigned kRateShift = 56;

 private:
  Ticks ticks_;
  Nanoseconds time_;
  std::uint64_t rate_;
};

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
