/* Prints the nanoseconds per call of an empty function: with the wrapper, the cost of an enter/exit pair.
 * With -DFLOOR it prints instead the least that a pair can cost: two clock reads and two stores. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((always_inline, no_instrument_function)) static inline uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

#ifdef FLOOR
#ifdef __x86_64__
#define READ_CLOCK __builtin_ia32_rdtsc
#else
#define READ_CLOCK nanoseconds
#endif
static volatile uint64_t buffer[2048];
static inline void pair(long index) {
  buffer[2 * index % 2048] = READ_CLOCK();
  buffer[2 * index % 2048 + 1] = READ_CLOCK();
}
#else
__attribute__((noinline)) static void pair(long index) { __asm__ volatile("" : : "r"(index) : "memory"); }
#endif

int main(int argc, char** argv) {
  const long calls = argc > 1 ? atol(argv[1]) : 1;
  const uint64_t start = nanoseconds();
  for (long index = 0; index < calls; ++index) pair(index);
  printf("%.2f\n", (double)(nanoseconds() - start) / (double)calls);
  return 0;
}
