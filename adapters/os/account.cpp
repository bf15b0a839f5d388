#include "adapters/os/account.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>

#include "runtime/clock.hpp"

namespace tracefold::os {
namespace {

/// The line has the time on a core, the time in a queue, and the number of turns. A kernel that keeps none of
/// them writes zeros.
std::optional<Nanoseconds> queued_in(std::string_view line) {
  take_number(line);
  const std::optional<std::uint64_t> queued = take_number(line);
  return take_number(line).value_or(0) > 0 && line == "\n" ? queued : std::nullopt;
}

}  // namespace

TimeOff time_off_between(const Account& earlier, const Account& later) {
  const std::uint64_t voluntary = excess(later.usage.voluntary, earlier.usage.voluntary);
  const std::uint64_t switches = excess(later.usage.switches(), earlier.usage.switches());
  if (switches == 0) return {};  // What is missing then went to interrupts or to a hypervisor.
  const Nanoseconds passed = excess(later.time, earlier.time);
  const Nanoseconds off = excess(passed, excess(later.on_core, earlier.on_core));
  const Nanoseconds preempted = earlier.queued && later.queued
                                    ? std::min(excess(*later.queued, *earlier.queued), passed)
                                    : off / switches * excess(switches, voluntary);
  return {voluntary == 0 ? 0 : excess(off, preempted), preempted};
}

Usage Accountant::usage() noexcept {
  rusage own{};
  getrusage(RUSAGE_THREAD, &own);
  return {static_cast<std::uint64_t>(own.ru_nvcsw), static_cast<std::uint64_t>(own.ru_nivcsw),
          static_cast<std::uint64_t>(own.ru_minflt + own.ru_majflt)};
}

Account Accountant::account(Usage latest) const noexcept {
  // A switch between two of the calls would show in only some of the figures.
  constexpr int kAttempts = 4;
  Account now{.usage = latest};
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    std::array<char, 72> room;
    now.queued = queued_in(schedstat_.read(room));
    timespec on_core{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &on_core);
    now.on_core = static_cast<Nanoseconds>(on_core.tv_sec * 1'000'000'000 + on_core.tv_nsec);
    now.time = monotonic_now();
    if (const Usage before = std::exchange(now.usage, usage()); before.switches() == now.usage.switches())
      break;
  }
  return now;
}

std::optional<std::uint64_t> Accountant::migrations() noexcept {
  constexpr std::string_view kKey = "\nse.nr_migrations";
  std::array<char, 512> room;
  std::string_view text = ProcFile{"/proc/thread-self/sched"}.read(room);
  const std::size_t at = text.find(kKey);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(at + kKey.size());
  const std::optional<std::uint64_t> count = take_number(text);
  return text.starts_with('\n') ? count : std::nullopt;
}

}  // namespace tracefold::os
