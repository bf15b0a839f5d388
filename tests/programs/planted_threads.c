// Two threads a rank with waits of a known kind. Rank 0 prints their length on all ranks, by its own clock.
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define UNRECORDED __attribute__((no_instrument_function))

enum { kSteps = 8, kMilliseconds = 20 };

static double planted;
static double marks[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

UNRECORDED static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

UNRECORDED static void rest(long milliseconds) {
  const struct timespec time = {0, milliseconds * 1000000};
  nanosleep(&time, NULL);
}

__attribute__((noinline)) static void work(void) { rest(kMilliseconds / 4); }
__attribute__((noinline)) static void delay(void) { rest(kMilliseconds); }  // the cause

static void barrier(void) {
#pragma omp parallel num_threads(2)
  {
    work();
    if (omp_get_thread_num() == 1) delay();
    marks[omp_get_thread_num()] = now();
#pragma omp barrier
  }
}

static void implicit_barrier(void) {
#pragma omp parallel num_threads(2)
  {
    work();
    if (omp_get_thread_num() == 1) delay();
    marks[omp_get_thread_num()] = now();
  }
}

static void critical(void) {
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 0) {
      work();
      marks[0] = now();
    }
#pragma omp critical
    if (omp_get_thread_num() == 1) {
      delay();
      marks[1] = now();
    }
  }
}

static void serial(void) {
  marks[0] = now();
  delay();
  marks[1] = now();
#pragma omp parallel num_threads(2)
  work();
}

static void* hold_mutex(void* unused) {
  pthread_mutex_lock(&mutex);
  delay();
  marks[1] = now();
  pthread_mutex_unlock(&mutex);
  return unused;
}

static void contended_mutex(void) {
  pthread_t holder;
  pthread_create(&holder, NULL, hold_mutex, NULL);
  work();
  marks[0] = now();
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  pthread_join(holder, NULL);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*step)(void);
  } patterns[] = {{"wait_at_thread_barrier", barrier},
                  {"wait_at_implicit_barrier", implicit_barrier},
                  {"openmp_lock_contention", critical},
                  {"idle_threads", serial},
                  {"mutex_contention", contended_mutex}};
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (size_t i = 0; argc == 2 && i < sizeof patterns / sizeof *patterns; ++i) {
    for (int step = 0; step < kSteps && strcmp(argv[1], patterns[i].name) == 0; ++step) {
      patterns[i].step();
      planted += marks[1] - marks[0];
    }
  }
  double sum = 0;
  MPI_Reduce(&planted, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%.9f\n", sum);
  MPI_Finalize();
  return 0;
}
