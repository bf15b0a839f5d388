// The hooks of -finstrument-functions, and of Clang's variant that runs after inlining.
#include "adapters/compiler/callers_frame.hpp"
#include "runtime/hooks/hooks.hpp"
#include "runtime/muting/silencer.hpp"

using namespace tracefold;

extern "C" [[gnu::visibility("default"), gnu::no_sanitize_address]] void __cyg_profile_func_enter(
    void* function, void* site) {
  if (silenced_functions.has(address_of(function))) return;
  if (tracefold_hook_state.stack_high == 0) [[unlikely]] {
    start_recording_thread();
    if (tracefold_hook_state.stack_high == 0) return;
  }
  append_record(header_of(RecordType::AddressedEnter, address_of(function)), kNow,
                std::array{callers_frame(__builtin_frame_address(0), site), address_of(site)});
}

extern "C" [[gnu::visibility("default"), gnu::no_sanitize_address]] void __cyg_profile_func_exit(
    void* function, void* site) {
  if (silenced_functions.has(address_of(function))) return;
  if (tracefold_hook_state.stack_high == 0) [[unlikely]] {
    return;
  }
  append_record(header_of(RecordType::AddressedLeave, address_of(function)), kNow,
                std::array{callers_frame(__builtin_frame_address(0), site)});
}
