#include "runtime/clock.hpp"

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

/// The kernel offers the time-stamp counter as a clock source only after it has found it steady.
bool counter_is_steady() {
#if defined(__x86_64__)
  std::ifstream sources{"/sys/devices/system/clocksource/clocksource0/available_clocksource"};
  for (std::string name; sources >> name;) {
    if (name == "tsc") return true;
  }
#endif
  return false;
}

}  // namespace

Nanoseconds monotonic_now() { return read_clock(CLOCK_MONOTONIC_RAW); }

Nanoseconds realtime_now() { return read_clock(CLOCK_REALTIME); }

Clock::Clock() : uses_counter_{counter_is_steady()}, start_{read_both()} {}

Clock::Reading Clock::read_both() const {
  // Of a few tries, the quickest was not interrupted.
  Reading best{};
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

TickScale Clock::scale() const {
  if (!uses_counter_) return {0, 0, std::uint64_t{1} << TickScale::kRateShift};
  __extension__ using Wide = unsigned __int128;
  const Reading latest = read_both();
  const Ticks elapsed = latest.ticks > start_.ticks ? latest.ticks - start_.ticks : 1;
  return {start_.ticks, start_.time,
          static_cast<std::uint64_t>((Wide{latest.time - start_.time} << TickScale::kRateShift) / elapsed)};
}

}  // namespace tracefold
