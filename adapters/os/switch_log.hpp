// Reads the records that the kernel writes whenever a thread leaves a core and gets one again.
#pragma once

#include <linux/perf_event.h>

#include <span>

#include "adapters/os/account.hpp"

namespace tracefold::os {

class SwitchLog {
 public:
  struct Tally {
    TimeOff off;
    std::uint64_t migrations = 0;
  };

  SwitchLog() = default;
  /// The kernel goes round `ring`, whose size is a power of two, and has written `*head` bytes in all.
  SwitchLog(const volatile __u64* head, std::span<const volatile std::uint64_t> ring, std::uint32_t core)
      : head_{head}, ring_{ring}, tail_{*head}, core_{core} {}

  [[nodiscard]] bool has_news() const { return *head_ != tail_; }
  [[nodiscard]] std::uint64_t bytes_taken() const { return tail_; }
  /// The absences before `until`, at which the thread was running. Nothing if some were overwritten.
  std::optional<Tally> take(Nanoseconds until) noexcept;
  /// After that has happened.
  void skip_all(std::uint32_t core) noexcept {
    tail_ = *head_;
    core_ = core;
  }

 private:
  struct Record {
    perf_event_header header;
    Nanoseconds time;
    std::uint32_t core, reserved;
  };

  [[nodiscard]] Record record_at(std::uint64_t position) const;

  const volatile __u64* head_ = nullptr;
  std::span<const volatile std::uint64_t> ring_;
  std::uint64_t tail_ = 0;
  std::uint32_t core_ = 0;
};

}  // namespace tracefold::os
