// The instrumented half of the check. It uses no template, so that only these functions have hooks.
#include <alloca.h>

#include <csetjmp>

#include "tests/cross/checks.hpp"
#include "tracefold/tracefold.h"

#define KEEP extern "C" [[gnu::noinline]]

namespace {

void use(const volatile void* memory) __attribute__((no_instrument_function));
void use(const volatile void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

std::jmp_buf landing;

}  // namespace

KEEP void leaf() { use(nullptr); }

KEEP void large_frame() {
  volatile char bytes[100'000];  // NOLINT(modernize-avoid-c-arrays)
  use(bytes);
  leaf();
}

KEEP void growing_frame(unsigned size) {
  leaf();
  use(alloca(size));
  leaf();
}

KEEP void recurse(int depth) {
  if (depth > 0) recurse(depth - 1);
  use(&depth);
}

KEEP void calls() {
  for (int i = 0; i < 3000; ++i) leaf();
  large_frame();
  growing_frame(4096);
  recurse(2);
  tracefold_region_begin("region");
  leaf();
  tracefold_region_end("region");
}

KEEP void thrower() { throw 1; }

KEEP void above_thrower() { thrower(); }

KEEP void catcher() {
  try {
    above_thrower();
  } catch (int) {
    sleep_unrecorded();
  }
  large_frame();
}

KEEP void jumper() { std::longjmp(landing, 1); }

KEEP void above_jumper() { jumper(); }

KEEP void jump_target() {
  if (setjmp(landing) == 0) above_jumper();
  sleep_unrecorded();
  large_frame();
}

KEEP void sleeper() { sleep_unrecorded(); }

KEEP void* work(void* /*unused*/) {
  calls();
  catcher();
  return nullptr;
}

KEEP void everything() {
  work(nullptr);
  jump_target();
  sleeper();
}

__attribute__((no_instrument_function)) int main() { return run_checks(everything, work); }
