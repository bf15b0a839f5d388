// The program's own switch for the recording of all its threads. Hooks go on firing while it is off, and each
// thread's decoder hides their events from a mark in its buffer on.
#pragma once

#include "runtime/clock.hpp"

namespace tracefold {

/// Does nothing if it is in that position already.
void switch_recording(bool on) noexcept;

/// Puts a mark into the calling thread's buffer if the switch has moved, before `ticks`, since the last one.
/// The caller holds a HookGuard.
void mark_switch(Ticks ticks) noexcept;

bool is_switched_off() noexcept;
/// Sees any move of the switch whose alert a store before this may have overwritten.
bool misses_switch(bool is_marked_off) noexcept;
Ticks latest_switch() noexcept;

}  // namespace tracefold
