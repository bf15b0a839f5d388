// Numbers the program's locks, and records who holds them.
#pragma once

#include "model/thread_operations.hpp"
#include "runtime/thread_hooks.hpp"

namespace tracefold::threads {

/// Before a call that takes a lock. A drain while it is held would keep other threads waiting.
inline void prepare_for_lock() {
  constexpr std::ptrdiff_t kWordsOfShortSection = 256;
  const HookState& state = tracefold_hook_state;
  if (state.limit != nullptr && state.limit - state.cursor < kWordsOfShortSection) [[unlikely]] {
    drain_early();
  }
}

/// Returns the time of its record. One that `may_nest` has a record only for the outermost hold.
Ticks note_acquired(op::LockKind kind, const void* lock, bool may_nest = false) noexcept;
/// Before the real release, at the time of the event before. A lock that the thread was not seen to take has
/// no record.
void note_releasing(op::LockKind kind, const void* lock) noexcept;
bool holds(const void* lock) noexcept;

}  // namespace tracefold::threads
