// A lock that nobody waits for takes a tenth of the time of its records, and some programs take one for
// every element of an array. So each thread mutes the places where it does that.
#pragma once

#include <vector>

#include "model/support/flat_map.hpp"
#include "runtime/hooks/thread_hooks.hpp"

namespace tracefold::threads {

/// A place in the program that takes a lock or signals a condition.
struct LockSite {
  Word address;
  const DescribedRegion* region;
  const DescribedRegion* companion = nullptr;  ///< Its unlock or its block, which is left out with it.
};

/// One thread's. It judges after every so many calls, so that ranks that do the same record the same.
class LockThrottle {
 public:
  struct Usage {
    std::uint64_t calls = 0;
    Ticks waited = 0;
    bool is_muted = false;
  };

  /// Null unless the thread has muted that place. Valid until the next count_call().
  [[gnu::always_inline]] static Usage* muted_at(Word address) noexcept {
    if (!has_muted()) return nullptr;
    Usage* const usage = own_->usages_.find(address);
    return usage != nullptr && usage->is_muted ? usage : nullptr;
  }
  [[gnu::always_inline]] static bool has_muted() noexcept { return own_ != nullptr && own_->has_muted_; }

  /// After a recorded call that took this long.
  static void count_call(const LockSite& site, Ticks length) noexcept;
  /// After a muted call that may have waited. True if that was for so long that it is recorded all the same.
  static bool count_wait(Usage& usage, Ticks length) noexcept;

 private:
  LockThrottle();
  void judge() noexcept;

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local LockThrottle* own_ = nullptr;

  FlatMap<Word, Usage> usages_;
  bool has_muted_ = false;
  std::vector<LockSite> sites_;
  TickScale scale_;
  Nanoseconds gathering_since_;
  std::uint32_t calls_ = 0;
};

}  // namespace tracefold::threads
