// The totals that the scheduler keeps of a thread, from getrusage and /proc.
#pragma once

#include "adapters/os/proc_file.hpp"
#include "model/event.hpp"

namespace tracefold::os {

constexpr std::uint64_t excess(std::uint64_t more, std::uint64_t less) {
  return more > less ? more - less : 0;
}

/// Time without a core.
struct TimeOff {
  Nanoseconds blocked = 0;    ///< Asleep, or waiting for something.
  Nanoseconds preempted = 0;  ///< Ready to run.

  TimeOff& operator+=(TimeOff more) {
    blocked += more.blocked;
    preempted += more.preempted;
    return *this;
  }
};

struct Usage {
  std::uint64_t voluntary = 0;
  std::uint64_t involuntary = 0;
  std::uint64_t faults = 0;

  [[nodiscard]] std::uint64_t switches() const { return voluntary + involuntary; }
};

struct Account {
  Usage usage;
  Nanoseconds time = 0;
  Nanoseconds on_core = 0;
  std::optional<Nanoseconds> queued;  ///< Not every kernel keeps it.
};

TimeOff time_off_between(const Account& earlier, const Account& later);

/// All are about the calling thread.
class Accountant {
 public:
  void keep_files_open() { schedstat_.keep_open(); }

  static Usage usage() noexcept;
  /// `latest` is from a moment ago. Takes five system calls.
  [[nodiscard]] Account account(Usage latest = usage()) const noexcept;
  /// Takes ten microseconds.
  static std::optional<std::uint64_t> migrations() noexcept;

 private:
  ProcFile schedstat_{"/proc/thread-self/schedstat"};
};

}  // namespace tracefold::os
