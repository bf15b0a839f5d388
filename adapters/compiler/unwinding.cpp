#include "adapters/compiler/unwinding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <csetjmp>

#include "runtime/hooks/hooks.hpp"

namespace tracefold {
namespace {

constexpr std::array<std::string_view, 5> kNames{"__cxa_begin_catch", "longjmp", "_longjmp", "siglongjmp",
                                                 "__longjmp_chk"};
constinit std::array<std::atomic<void*>, kNames.size()> real_functions{};

/// `frame` is the stack pointer of the function that goes on.
void close_frames_below(Word frame) {
  HookState& state = tracefold_hook_state;
  if (frame > state.stack_low && frame < state.stack_high)
    append_record(header_of(RecordType::FunctionLeave), kNow, std::array{frame});
}

void* begin_catch(void* exception) noexcept {
  close_frames_below(address_of(__builtin_dwarf_cfa()));
  return reinterpret_cast<void* (*)(void*)>(real_functions[0].load())(exception);
}

#if defined(__aarch64__) || defined(__powerpc64__)
/// The caller's.
[[gnu::noinline]] Word stack_pointer() {
  asm volatile("");
  return address_of(__builtin_dwarf_cfa());
}
#endif

/// 0 where the C library's layout is not known; the next event then closes the frames.
Word frame_of([[maybe_unused]] const __jmp_buf_tag* target) {
#if defined(__x86_64__)
  constexpr int kStackPointer = 6;
  constexpr int kRotation = 17;
  Word pointer_guard = 0;
  asm("movq %%fs:0x30, %0" : "=r"(pointer_guard));
  return std::rotr(static_cast<Word>(target->__jmpbuf[kStackPointer]), kRotation) ^ pointer_guard;
#elif defined(__aarch64__) || defined(__powerpc64__)
#if defined(__aarch64__)
  constexpr int kStackPointer = 13;
#else
  constexpr int kStackPointer = 0;
#endif
  // The C library XORs the stack pointer with a key of its own, which a buffer for a known one shows.
  std::jmp_buf here;
  static_cast<void>(setjmp(here));
  return static_cast<Word>(target->__jmpbuf[kStackPointer] ^ here->__jmpbuf[kStackPointer]) ^ stack_pointer();
#else
  return 0;
#endif
}

template <std::size_t Index>
void jump(__jmp_buf_tag* target, int value) {
  // A signal handler that jumps never returns to the hook that it interrupted.
  if (tracefold_hook_state.activity == Activity::Recording) tracefold_hook_state.activity = Activity::Idle;
  close_frames_below(frame_of(target));
  reinterpret_cast<void (*)(__jmp_buf_tag*, int)>(real_functions[Index].load())(target, value);
}

}  // namespace

bool is_enter_hook(std::string_view name) {
  return name == "__fentry__" || name == "__cyg_profile_func_enter";
}

bool matters_to_unwinding(const char* name) {
  if ((name[0] != '_' && name[0] != 'l' && name[0] != 's') || name[1] == 'Z') return false;
  return is_enter_hook(name) || std::ranges::find(kNames, name) != kNames.end();
}

std::optional<void*> unwinding_hook_for(std::string_view name, Images images) {
  const auto index = static_cast<std::size_t>(std::ranges::find(kNames, name) - kNames.begin());
  if (index == kNames.size()) return std::nullopt;
  // Plugins may each bring a C++ runtime of their own. Only what came with the program is everybody's.
  const ElfImage* provider = first_to_define(first_images(images), name);
  if (provider == nullptr) {
    provider = first_to_define(images, name);
    if (provider == nullptr ||
        first_to_define({provider + 1, std::to_address(images.end())}, name) != nullptr)
      return std::nullopt;
  }
  real_functions[index] = provider->find(name);
  const std::array<void*, kNames.size()> hooks{
      reinterpret_cast<void*>(&begin_catch), reinterpret_cast<void*>(&jump<1>),
      reinterpret_cast<void*>(&jump<2>), reinterpret_cast<void*>(&jump<3>),
      reinterpret_cast<void*>(&jump<4>)};
  return hooks[index];
}

}  // namespace tracefold
