/* Gives its counters known values: a PAPI software-defined event that rises by 7 a step, page faults in
 * one function only, and a thread that computes while the main thread waits. */
#include <pthread.h>
#include <sde_lib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

static long long units;

__attribute__((constructor, no_instrument_function)) static void register_event(void) {
  papi_sde_register_counter(papi_sde_init("counted"), "units", PAPI_SDE_RO | PAPI_SDE_DELTA,
                            PAPI_SDE_long_long, &units);
}

KEEP static void step(void) { units += 7; }

KEEP static void steps(void) {
  for (int i = 0; i < 100; ++i) step();
}

KEEP static void touch_pages(void) {
  const long page = sysconf(_SC_PAGESIZE);
  volatile char* pages = mmap(NULL, 200 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void*)pages, 200 * page, MADV_NOHUGEPAGE);
  for (int i = 0; i < 200; ++i) pages[i * page] = 1;
}

KEEP static void* compute_for_50ms(void* unused) {
  struct timespec start, now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  do {
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  } while ((now.tv_sec - start.tv_sec) * 1000000000L + now.tv_nsec - start.tv_nsec < 50000000);
  return unused;
}

KEEP static void wait_for_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, compute_for_50ms, NULL);
  pthread_join(thread, NULL);
}

int main(void) {
  steps();
  touch_pages();
  wait_for_thread();
  puts("ok");
  return 0;
}
