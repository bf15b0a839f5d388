// Knows a thread's counts from the pages that the kernel shares with it, and asks the kernel only when
// those do not tell.
#pragma once

#include <linux/perf_event.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "adapters/perf/kernel_events.hpp"
#include "model/event.hpp"

namespace tracefold {

/// The kernel writes it between any two instructions of the thread, but never from another core meanwhile.
using CounterPage = const volatile perf_event_mmap_page;

/// `System` has now(), pages_are_mapped(), read_register(number), and read_group(values), which is the
/// system call and may fail.
template <class System>
class PageReader {
 public:
  /// The kernel's clock and ours may differ slightly in rate, so one stands in for the other only so long.
  static constexpr Nanoseconds kLongestStretch = 1'000'000;
  /// A system call that took longer does not say closely enough when its values held.
  static constexpr Nanoseconds kLongestCall = 5'000;

  explicit PageReader(System& system) : system_{system} {}

  /// In the order of read_group(). `page` is null if it could not be mapped.
  void add(KernelEvent::Kind kind, CounterPage* page) {
    members_.push_back({kind, page});
    has_clock_ = has_clock_ || kind == KernelEvent::Kind::Clock;
    has_pages_ = has_pages_ && page != nullptr;
  }

  /// On failure, gives the previous values again and returns false.
  bool read(std::span<std::int64_t> values) noexcept {
    const bool may_look = has_pages_ && system_.pages_are_mapped();
    const bool is_read = (may_look && read_pages(values)) || ask_kernel(values, may_look);
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (is_read) members_[i].latest = std::max(members_[i].latest, values[i]);
      values[i] = members_[i].latest;
    }
    return is_read;
  }

 private:
  struct Member {
    KernelEvent::Kind kind;
    CounterPage* page;
    std::uint64_t mark = 0;  ///< From just before the last system call.
    std::int64_t asked = 0;  ///< What that call gave.
    std::int64_t latest = 0;
  };

  /// Each fault leaves a record in the event's ring, and the lock moves whenever the thread gets a core.
  static std::uint64_t mark_of(const Member& member) {
    return member.kind == KernelEvent::Kind::Fault ? member.page->data_head : member.page->lock;
  }

  std::optional<std::int64_t> read_hardware(CounterPage& page) {
    constexpr int kAttempts = 3;
    constexpr unsigned kBits = 64;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const std::uint32_t lock = page.lock;
      const std::uint32_t index = page.index;
      const unsigned width = page.pmc_width;
      const auto offset = static_cast<std::uint64_t>(page.offset);
      if (lock % 2 != 0 || page.cap_user_rdpmc == 0 || index == 0 || width == 0 || width > kBits) break;
      // The register is narrower than the count, and the kernel starts it below zero.
      const auto raised = static_cast<std::int64_t>(system_.read_register(index - 1) << (kBits - width));
      std::atomic_signal_fence(std::memory_order_seq_cst);
      if (page.lock == lock)
        return static_cast<std::int64_t>(offset + static_cast<std::uint64_t>(raised >> (kBits - width)));
    }
    return std::nullopt;
  }

  bool read_pages(std::span<std::int64_t> values) {
    if (!may_go_on_) return false;
    // The clock comes first, so that the marks vouch for the time up to it.
    const Nanoseconds elapsed = has_clock_ ? system_.now() - asked_at_ : 0;
    if (elapsed > kLongestStretch) return false;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const Member& member = members_[i];
      if (member.kind == KernelEvent::Kind::Hardware) {
        const std::optional<std::int64_t> count = read_hardware(*member.page);
        if (!count) return false;
        values[i] = *count;
      } else {
        if (mark_of(member) != member.mark) return false;
        values[i] = member.asked;
        if (member.kind == KernelEvent::Kind::Clock) values[i] += static_cast<std::int64_t>(elapsed);
      }
    }
    return true;
  }

  bool ask_kernel(std::span<std::int64_t> values, bool may_look) {
    const bool is_timed = may_look && has_clock_;
    for (Member& member : members_) member.mark = may_look ? mark_of(member) : 0;
    const Nanoseconds before = is_timed ? system_.now() : 0;
    const bool is_read = system_.read_group(values);
    // Counting on from the call's end keeps a clock just behind the kernel's, so it never has to step back.
    asked_at_ = is_timed ? system_.now() : 0;
    may_go_on_ = is_read && may_look && asked_at_ - before <= kLongestCall;
    for (std::size_t i = 0; i < members_.size(); ++i) members_[i].asked = values[i];
    return is_read;
  }

  System& system_;
  std::vector<Member> members_;
  bool has_clock_ = false;
  bool has_pages_ = true;
  bool may_go_on_ = false;  ///< From the last system call.
  Nanoseconds asked_at_ = 0;
};

}  // namespace tracefold
