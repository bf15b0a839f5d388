/* Prints the nanoseconds that one pass of a case takes: thread_costs CASE PASSES. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile long count;

static void lock_often(long passes) {
  for (long pass = 0; pass < passes; ++pass) {
    pthread_mutex_lock(&mutex);
    ++count;
    pthread_mutex_unlock(&mutex);
  }
}

__attribute__((noinline)) static void call(void) { ++count; }

static void run(const char* name, long passes) {
  if (strcmp(name, "function") == 0) {
    for (long pass = 0; pass < passes; ++pass) call();
  } else if (strcmp(name, "mutex") == 0) {
    lock_often(passes);
  } else if (strcmp(name, "contended") == 0) {
#pragma omp parallel num_threads(2)
    lock_often(passes / 2);
  } else if (strcmp(name, "parallel") == 0) {
    for (long pass = 0; pass < passes; ++pass) {
#pragma omp parallel num_threads(2)
      __asm__ volatile("");
    }
  } else {
#pragma omp parallel num_threads(2)
#pragma omp single
    for (long pass = 0; pass < passes; ++pass) {
#pragma omp task
      __asm__ volatile("");
    }
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long passes = atol(argv[2]);
  /* The C library's mutexes are cheaper until there is a second thread. */
  run("parallel", 100);
  const double start = omp_get_wtime();
  run(argv[1], passes);
  printf("%f\n", (omp_get_wtime() - start) * 1e9 / (double)passes);
  return 0;
}
