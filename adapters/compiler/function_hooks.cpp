// The hooks of -finstrument-functions, and of Clang's variant that runs after inlining.
#include "runtime/hooks.hpp"

namespace {

using namespace tracefold;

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

}  // namespace

extern "C" [[gnu::visibility("default"), gnu::no_sanitize_address]] void __cyg_profile_func_enter(
    void* function, void* site) {
  if (tracefold_hook_state.stack_high == 0) [[unlikely]] {
    start_recording_thread();
    if (tracefold_hook_state.stack_high == 0) return;
  }
  append_record(header_of(RecordType::AddressedEnter, address_of(function)), kNow,
                std::array{callers_frame(__builtin_frame_address(0), site), address_of(site)});
}

extern "C" [[gnu::visibility("default"), gnu::no_sanitize_address]] void __cyg_profile_func_exit(
    void* function, void* site) {
  if (tracefold_hook_state.stack_high == 0) [[unlikely]] {
    return;
  }
  append_record(header_of(RecordType::AddressedLeave, address_of(function)), kNow,
                std::array{callers_frame(__builtin_frame_address(0), site)});
}
