#include "runtime/clock.hpp"

#include <algorithm>
#include <ctime>
#include <fstream>
#include <string>

namespace tracefold {
namespace {

Nanoseconds read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<Nanoseconds>(now.tv_sec) * 1'000'000'000 + static_cast<Nanoseconds>(now.tv_nsec);
}

bool counter_is_steady() {
#if defined(__x86_64__)
  // The kernel offers the time-stamp counter as a clock source only after it has found it steady.
  std::ifstream sources{"/sys/devices/system/clocksource/clocksource0/available_clocksource"};
  for (std::string name; sources >> name;) {
    if (name == "tsc") return true;
  }
  return false;
#elif defined(__aarch64__)
  // The architecture has one counter for all cores, at a fixed rate. TickScale cannot hold a slower one.
  constexpr std::uint64_t kLowestHertz = 4'000'000;
  std::uint64_t hertz = 0;
  asm("mrs %0, cntfrq_el0" : "=r"(hertz));
  return hertz >= kLowestHertz;
#elif defined(__powerpc64__)
  // Firmware keeps the time bases of all cores in step, and the kernel has no other clock.
  return true;
#else
  return false;
#endif
}

}  // namespace

Nanoseconds monotonic_now() { return read_clock(CLOCK_MONOTONIC_RAW); }

Nanoseconds realtime_now() { return read_clock(CLOCK_REALTIME); }

TickScale scale_through(ClockReading first, ClockReading last) {
  __extension__ using Wide = unsigned __int128;
  const Ticks elapsed = last.ticks > first.ticks ? last.ticks - first.ticks : 1;
  const Wide rate = (Wide{last.time - first.time} << TickScale::kRateShift) / elapsed;
  return {first.ticks, first.time, static_cast<std::uint64_t>(std::min<Wide>(rate, UINT64_MAX))};
}

Clock::Clock() : uses_counter_{counter_is_steady()}, start_{read_both()} {}

ClockReading Clock::read_both() const {
  // Of a few tries, the quickest was not interrupted.
  ClockReading best{};
  Ticks narrowest = UINT64_MAX;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Ticks before = now();
    const Nanoseconds time = monotonic_now();
    const Ticks width = now() - before;
    if (width < narrowest) {
      narrowest = width;
      best = {before + width / 2, time};
    }
  }
  return best;
}

TickScale Clock::scale_up_to(ClockReading last) const {
  if (!uses_counter_) return {0, 0, std::uint64_t{1} << TickScale::kRateShift};
  return scale_through(start_, last);
}

}  // namespace tracefold
