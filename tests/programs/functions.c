/* A program without MPI. Its argument picks what it does. */
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <tracefold/tracefold.h>
#include <unistd.h>

#include "check.h"

KEEP static void leaf(void) { TOUCH(); }

KEEP static void twice(void) {
  leaf();
  leaf();
}

KEEP void recurse(int depth) {
  if (depth > 0) recurse(depth - 1);
  TOUCH();
}

static void plain(void) {
  for (int i = 0; i < 1000; ++i) twice();
  recurse(4);
}

static void regions(void) {
  char name[32];
  tracefold_region_begin("outer <&\"'> \xc3\xbc \xff\n");
  for (int i = 0; i < 6; ++i) {
    snprintf(name, sizeof name, "pass %d", i % 2);
    tracefold_region_begin(name);
    leaf();
    tracefold_region_end(name);
  }
  tracefold_region_end("outer <&\"'> \xc3\xbc \xff\n");
}

static void mismatched(void) {
  for (int i = 0; i < 3; ++i) tracefold_region_end("never begun");
}

struct pair {
  long low, high;
};
typedef double wide __attribute__((vector_size(32)));

KEEP struct pair many_arguments(long a, long b, long c, long d, long e, long f, long g, double x, double y) {
  return (struct pair){a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g, (long)(x - y)};
}
KEEP long double extended(long double x) { return x * 2; }
KEEP __attribute__((target("avx"))) wide doubled(wide x) { return x + x; }
KEEP __attribute__((target("avx"))) double last_doubled(double x) { return doubled((wide){0, 0, 0, x})[3]; }

/* Enough calls that drains fall on each of the hooks. */
static void state(void) {
  feclearexcept(FE_ALL_EXCEPT);
  errno = 1234;
  for (volatile long i = 0; i < 100000; ++i) {
    const struct pair pair = many_arguments(i, i, i, i, i, i, i, 3.0 * i, i);
    CHECK(pair.low == 28 * i && pair.high == 2 * i && extended(i) == 2 * i);
    CHECK(!__builtin_cpu_supports("avx") || last_doubled(i) == 2 * i);
    if (i % 7 == 0) leaf();
  }
  CHECK(errno == 1234 && fetestexcept(FE_ALL_EXCEPT) == 0);
}

static jmp_buf landing;

KEEP static void dive(int depth) {
  if (depth == 0) longjmp(landing, 1);
  dive(depth - 1);
  TOUCH();
}

KEEP static void jumps(void) {
  for (volatile int i = 0; i < 100; ++i) {
    if (setjmp(landing) == 0) dive(2);
    leaf();
  }
}

KEEP static void* work(void* calls) {
  for (long i = 0; i < (long)calls; ++i) leaf();
  while (calls == NULL) twice();
  return NULL;
}

/* One thread is still busy when the program ends. */
static void threads(void) {
  pthread_t threads[3];
  for (long i = 0; i < 3; ++i) pthread_create(&threads[i], NULL, work, (void*)(5000 * i));
  for (int i = 1; i < 3; ++i) pthread_join(threads[i], NULL);
}

static volatile sig_atomic_t ticks;

KEEP static void on_tick(int signal) { ticks += signal == SIGALRM; }

static void signals(void) {
  signal(SIGALRM, on_tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  for (int i = 0; i < 1000000; ++i) twice();
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

static void children(void) {
  leaf();
  if (fork() == 0) {
    plain();
    exit(0);
  }
  int status = -1;
  wait(&status);
  CHECK(status == 0 && system("true") == 0 && chdir("/") == 0);
}

KEEP static void leave_early(void) { exit(3); }

static void long_run(void) {
  for (int i = 0; i < 1000000; ++i) twice();
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } parts[] = {{"plain", plain},     {"regions", regions},   {"mismatched", mismatched},
               {"state", state},     {"jumps", jumps},       {"threads", threads},
               {"signals", signals}, {"children", children}, {"exit", leave_early},
               {"long", long_run}};
  for (size_t i = 0; argc > 1 && i < sizeof parts / sizeof parts[0]; ++i) {
    if (strcmp(argv[1], parts[i].name) == 0) parts[i].run();
  }
  puts("ok");
  return 0;
}
