/* hot_locks CASE KIND PASSES: takes a lock of one kind very often, and prints how often. */
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static omp_lock_t lock;
static omp_nest_lock_t nest_lock;
static char kind;
static long count;
static atomic_int step;

static void nothing(void) {}

static void hold_for_long(void) {
  step = 2;
  while (step != 3) usleep(100);
  usleep(100000);
}

static void wait_for_condition(void) {
  const struct timespec past = {0, 0};
  pthread_cond_timedwait(&condition, &mutex, &past);
}

__attribute__((noinline)) static void count_once(void (*inside)(void)) {
  if (kind == 'm') {
    pthread_mutex_lock(&mutex);
    ++count, inside();
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
  } else if (kind == 'l') {
    omp_set_lock(&lock);
    ++count, inside();
    omp_unset_lock(&lock);
  } else if (kind == 'n') {
    omp_set_nest_lock(&nest_lock);
    omp_set_nest_lock(&nest_lock);
    ++count, inside();
    omp_unset_nest_lock(&nest_lock);
    omp_unset_nest_lock(&nest_lock);
  } else {
#pragma omp critical(counting)
    ++count, inside();
  }
  __asm__ volatile("");
}

static void count_often(long passes) {
  for (long pass = 0; pass < passes; ++pass) count_once(nothing);
}

/* Each has the lock to itself for a while. Then the first waits for the second. */
static void meet_once(long passes) {
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    count_often(passes);
    step = 1;
    while (step != 2) usleep(100);
    step = 3;
    count_once(nothing);
  } else {
    while (step != 1) usleep(100);
    count_often(passes);
    count_once(hold_for_long);
  }
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  kind = argv[2][0];
  const long passes = atol(argv[3]);
  omp_init_lock(&lock);
  omp_init_nest_lock(&nest_lock);
  if (strcmp(argv[1], "meeting") == 0) {
    meet_once(passes);
  } else {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
#pragma omp critical(around)
      count_often(passes);
    }
  }
  if (strcmp(argv[1], "condition") == 0) count_once(wait_for_condition);
  if (strcmp(argv[1], "killed") == 0) raise(SIGKILL);
  printf("%ld\n", count);
  return 0;
}
