// The compiled half of fentry_x86_64.S.
#include <cpuid.h>

#include <cstddef>

#include "runtime/hooks/counter_watch.hpp"

using namespace tracefold;

static_assert(offsetof(HookState, cursor) == 0 && offsetof(HookState, limit) == 8 &&
              offsetof(HookState, seal) == 16 && offsetof(HookState, lost_events) == 24 &&
              offsetof(HookState, activity) == 32);
static_assert(offsetof(CounterWatch, limit) == 0 && offsetof(CounterWatch, good_until) == 8 &&
              offsetof(CounterWatch, is_mapped) == 16 && offsetof(CounterWatch, head) == 24 &&
              offsetof(CounterWatch, mark) == 32 && offsetof(CounterWatch, latest) == 40 &&
              offsetof(CounterWatch, values) == 48 && sizeof(CounterWatch) == 80);
static_assert(static_cast<int>(Activity::Idle) == 0 && static_cast<int>(Activity::Recording) == 1);
static_assert(header_of(RecordType::FunctionEnter) == 0 &&
              header_of(RecordType::FunctionLeave) == 0x0100000000000000);

namespace {

struct CpuFeatures {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;

  CpuFeatures(unsigned leaf, unsigned subleaf) noexcept {
    __get_cpuid_count(leaf, subleaf, &eax, &ebx, &ecx, &edx);
  }
};

bool system_supports_xsave() noexcept { return (CpuFeatures{1, 0}.ecx & bit_OSXSAVE) != 0; }

/// Whether xgetbv tells which parts of the vector registers are in use.
bool can_ask_vector_use() noexcept {
  constexpr unsigned kXsaveLeaf = 0xd;
  constexpr unsigned kTellsUse = 1U << 2U;
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx") && (CpuFeatures{kXsaveLeaf, 1}.eax & kTellsUse) != 0;
}

}  // namespace

extern "C" {

extern const bool tracefold_has_xsave;
const bool tracefold_has_xsave = system_supports_xsave();
extern const bool tracefold_can_ask_vector_use;
const bool tracefold_can_ask_vector_use = can_ask_vector_use();

void tracefold_fentry_slowly(Word header, const Word* frame) noexcept {
  const HookGuard guard;
  const std::array words{address_of(frame), frame[-1]};
  if (guard)
    append_slowly(header, kNow, std::span{words}.first(type_of(header) == RecordType::FunctionEnter ? 2 : 1));
}
}
