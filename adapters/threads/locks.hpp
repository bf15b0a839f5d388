// Numbers the program's locks, and records who holds them.
#pragma once

#include "adapters/threads/lock_throttle.hpp"
#include "model/thread_operations.hpp"
#include "runtime/hooks/counter_watch.hpp"
#include "runtime/hooks/thread_hooks.hpp"

namespace tracefold::threads {

/// Before a call that takes a lock. A drain while it is held would keep other threads waiting.
inline void prepare_for_lock() {
  constexpr std::ptrdiff_t kWordsOfShortSection = 256;
  const HookState& state = tracefold_hook_state;
  const Word* const limit = real_limit(state);
  if (limit != nullptr && limit - state.cursor < kWordsOfShortSection) [[unlikely]] {
    drain_early();
  }
}

/// Returns the time of its record. One that `may_nest` has a record only for the outermost hold.
Ticks note_acquired(op::LockKind kind, const void* lock, bool may_nest = false) noexcept;
/// Before the real release, at the time of the event before. A lock that the thread was not seen to take has
/// no record.
void note_releasing(op::LockKind kind, const void* lock) noexcept;
bool holds(const void* lock) noexcept;

/// Whether the lock was taken at a muted place, as far as can be told.
[[gnu::always_inline]] inline bool is_held_unseen(const void* lock) {
  return LockThrottle::has_muted() && !holds(lock);
}

/// Makes a call for a lock. `attempt` is true if it has done the call's work
/// without waiting, and `wait` is the call itself. `enter` begins its record at the time that it is given,
/// and `finish` follows the call and returns when that ended.
[[gnu::always_inline]] inline void take_lock(const LockSite& site, const void* lock, auto attempt, auto wait,
                                             auto enter, auto finish) {
  if (LockThrottle::Usage* const muted = LockThrottle::muted_at(site.address); muted && !holds(lock)) {
    ++muted->calls;
    if (attempt()) [[likely]] {
      return;
    }
    const Ticks start = time_for_records();
    wait();
    // An interposed function may have taken other locks, and moved the entry.
    LockThrottle::Usage* const still = LockThrottle::muted_at(site.address);
    if (still != nullptr && !LockThrottle::count_wait(*still, time_for_records() - start)) return;
    enter(start);
    finish();
    return;
  }
  prepare_for_lock();
  enter(kNow);
  const Ticks start = time_for_records();
  wait();
  LockThrottle::count_call(site, finish() - start);
}

}  // namespace tracefold::threads
