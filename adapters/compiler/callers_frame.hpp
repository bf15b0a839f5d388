#pragma once

#include "runtime/hooks.hpp"

namespace tracefold {

/// The caller's frame if it keeps a frame pointer, as the wrapper has it do, and otherwise 0.
/// `own` is the hook's frame: the caller's frame pointer, then the return address.
[[gnu::always_inline, gnu::no_sanitize_address]] inline Word callers_frame(
    [[maybe_unused]] const void* own, [[maybe_unused]] const void* site) {
#if defined(__x86_64__)
  const HookState& state = tracefold_hook_state;
  const auto* caller = *static_cast<const void* const* const*>(own);
  const bool readable = address_of(own) >= state.stack_low && address_of(caller) > address_of(own) &&
                        address_of(caller) < state.stack_high - 16;
  if (readable && caller[1] == site) return address_of(caller + 2);
#endif
  return 0;
}

}  // namespace tracefold
