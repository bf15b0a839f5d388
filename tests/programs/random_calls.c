// What cannot be folded: random_calls paths|order|sizes CALLS. Prints the calls made and the peak memory in
// KiB.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static unsigned long state = 1;
static long calls_left;
static int deepest;

static inline __attribute__((always_inline, no_instrument_function)) unsigned draw(unsigned limit) {
  state = state * 6364136223846793005UL + 1442695040888963407UL;
  return (unsigned)(state >> 33U) % limit;
}

extern void (*const functions[16])(int);

#define FUNCTION(name)                                                                        \
  __attribute__((noinline)) void name(int depth) {                                            \
    --calls_left;                                                                             \
    while (depth < deepest && calls_left > 0 && draw(2) == 0) functions[draw(16)](depth + 1); \
  }
#define FOUR(name) FUNCTION(name##0) FUNCTION(name##1) FUNCTION(name##2) FUNCTION(name##3)
FOUR(a)
FOUR(b)
FOUR(c)
FOUR(d)
void (*const functions[16])(int) = {a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3, d0, d1, d2, d3};

static void send_random_sizes(void) {
  static char buffer[1 << 20];
  for (; calls_left > 0; --calls_left)
    MPI_Send(buffer, (int)draw(sizeof buffer), MPI_CHAR, MPI_PROC_NULL, (int)draw(30000), MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long calls = calls_left = strtol(argv[2], NULL, 10);
  deepest = strcmp(argv[1], "paths") == 0 ? 12 : 1;
  MPI_Init(&argc, &argv);
  if (strcmp(argv[1], "sizes") == 0) send_random_sizes();
  while (calls_left > 0) functions[draw(16)](0);
  MPI_Finalize();
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld %ld\n", calls, usage.ru_maxrss);
  return 0;
}
