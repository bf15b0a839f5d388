/* Preloaded, it makes the raw monotonic clock run fast and slow by turns, and hides the processor's counter
 * so that Tracefold reads that clock. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

int clock_gettime(clockid_t clock, struct timespec* now) {
  static int (*real)(clockid_t, struct timespec*);
  if (real == NULL) real = dlsym(RTLD_NEXT, "clock_gettime");
  const int result = real(clock, now);
  if (clock != CLOCK_MONOTONIC_RAW) return result;
  const double seconds = now->tv_sec + now->tv_nsec / 1e9;
  const long long time = now->tv_sec * 1000000000LL + now->tv_nsec + (long long)(1e6 * sin(seconds * 15));
  *now = (struct timespec){time / 1000000000, time % 1000000000};
  return result;
}

FILE* fopen64(const char* path, const char* mode) {
  FILE* (*real)(const char*, const char*) = dlsym(RTLD_NEXT, "fopen64");
  return real(strstr(path, "available_clocksource") ? "/dev/null" : path, mode);
}
