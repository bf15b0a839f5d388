// Takes all of its address space at the start, in the middle or at the end, and never gives it back.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { kSteps = 6000 };

__attribute__((no_instrument_function)) static void hoard(void) {
  // The stack could not grow afterwards.
  volatile char stack[1 << 20];
  for (size_t at = 0; at < sizeof stack; at += 4096) stack[at] = 0;
  for (size_t size = (size_t)1 << 30; size >= 4096; size /= 2) {
    while (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
    }
  }
}

__attribute__((noinline)) static void nest(int levels) {
  if (levels > 0) nest(levels - 1);
  __asm__ volatile("" : : : "memory");
}

__attribute__((noinline)) static void step(int number) { nest(number < kSteps / 2 ? 1 : number % 1500); }

__attribute__((no_instrument_function)) int main(int argc, char** argv) {
  static char output[BUFSIZ];
  setvbuf(stdout, output, _IOFBF, sizeof output);
  const char* moment = argc > 1 ? argv[1] : "";
  if (strcmp(moment, "start") == 0) hoard();
  for (int number = 0; number < kSteps; ++number) {
    if (number == kSteps / 2 && strcmp(moment, "middle") == 0) hoard();
    step(number);
  }
  if (strcmp(moment, "end") == 0) hoard();
  puts("done");
  return 0;
}
