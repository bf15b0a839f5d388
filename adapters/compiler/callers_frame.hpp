#pragma once

#include "runtime/hooks/hooks.hpp"

namespace tracefold {

/// The caller's frame if it keeps a frame pointer, as the wrapper has it do, and otherwise 0.
/// `own` is the hook's frame, which starts with a link to the caller's. `site` is where the caller returns
/// to.
[[gnu::always_inline, gnu::no_sanitize_address]] inline Word callers_frame(
    [[maybe_unused]] const void* own, [[maybe_unused]] const void* site) {
  [[maybe_unused]] const auto is_further_out = [](const void* inner, const void* outer, Word bytes) {
    const HookState& state = tracefold_hook_state;
    return address_of(inner) >= state.stack_low && address_of(outer) > address_of(inner) &&
           address_of(outer) < state.stack_high - bytes;
  };
  using Link [[maybe_unused]] = const void* const*;
#if defined(__x86_64__)
  const Link caller = *static_cast<const Link*>(own);
  if (is_further_out(own, caller, 16) && caller[1] == site) return address_of(caller + 2);
#elif defined(__aarch64__)
  // The link and the return address may lie anywhere in a frame. Their end is not the stack pointer before
  // the call, but like it is above all of the function's callees, and not above its caller's stack pointer.
  // The top of the return address may hold a signature.
  const Link caller = *static_cast<const Link*>(own);
  if (is_further_out(own, caller, 16) &&
      static_cast<std::uint32_t>(address_of(caller[1]) ^ address_of(site)) == 0)
    return address_of(caller + 2);
#elif defined(__powerpc64__)
  // Each frame starts with a link to the next, and a function keeps its return address in its caller's frame.
  const Link caller = *static_cast<const Link*>(own);
  if (!is_further_out(own, caller, 8)) return 0;
  const auto* const outer = static_cast<Link>(caller[0]);
  if (is_further_out(caller, outer, 24) && outer[2] == site) return address_of(outer);
#endif
  return 0;
}

}  // namespace tracefold
