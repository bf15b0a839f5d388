/* OpenMP's constructs. The first argument picks a case, and the second says how often. Each checks its
 * results. */
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#define EXPECT(condition) \
  if (!(condition)) fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(9)

static int rounds;

static void sharing(void) {
  long sum = 0, order = 0;
  int sections = 0, singles = 0;
  for (int round = 0; round < rounds; ++round) {
#pragma omp parallel num_threads(3) /* sharing */
    {
      int value = 0;
#pragma omp for schedule(dynamic) reduction(+ : sum)
      for (int i = 0; i < 10; ++i) sum += i;
#pragma omp for schedule(guided) nowait
      for (unsigned long long i = 0; i < 10ULL * rounds; ++i) value += 0;
#pragma omp sections
      {
#pragma omp section
        ++sections;
      }
#pragma omp single copyprivate(value)
      value = ++singles;
      EXPECT(value == round + 1);
#pragma omp for ordered schedule(static, 1)
      for (int i = 0; i < 4; ++i) {
#pragma omp ordered
        EXPECT(order++ % 4 == i);
      }
#pragma omp barrier
    }
#pragma omp parallel for schedule(dynamic, 2) num_threads(2)
    for (int i = 0; i < 4; ++i) __sync_fetch_and_add(&sum, 1);
  }
  EXPECT(sum == 49 * rounds && sections == rounds);
}

static void locks(void) {
  omp_lock_t lock;
  omp_nest_lock_t nest;
  long counts[4] = {0};
  omp_init_lock(&lock);
  omp_init_nest_lock(&nest);
  for (int round = 0; round < rounds; ++round) {
#pragma omp parallel num_threads(2)
    for (int i = 0; i < 5; ++i) {
#pragma omp critical
      ++counts[0];
#pragma omp critical(named)
      ++counts[1];
      omp_set_lock(&lock);
      ++counts[2];
      omp_unset_lock(&lock);
      omp_set_nest_lock(&nest);
      EXPECT(omp_test_nest_lock(&nest) == 2);
      ++counts[3];
      omp_unset_nest_lock(&nest);
      omp_unset_nest_lock(&nest);
    }
  }
  for (int i = 0; i < 4; ++i) EXPECT(counts[i] == 10 * rounds);
}

static int fibonacci(int n) {
  if (n < 2) return n;
  int a, b;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 3)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

/* 24 tasks of fibonacci(), 4 of the loop and 3 others, in each round. */
static void tasks(void) {
  for (int round = 0; round < rounds; ++round) {
    long sum = 0;
    int chained = 0, last = 0;
#pragma omp parallel num_threads(2)
#pragma omp single nowait
    {
      _Alignas(64) int copied[40] = {[39] = 7};
      EXPECT(fibonacci(6) == 8);
#pragma omp taskloop num_tasks(4) reduction(+ : sum)
      for (long i = 0; i < 100; ++i) sum += i;
#pragma omp task depend(out : chained) firstprivate(copied)
      chained = copied[39];
#pragma omp task depend(inout : chained)
      chained *= 2;
#pragma omp task depend(in : chained)
      last = chained;
    }
    EXPECT(sum == 4950 && last == 14);
  }
}

static void recursion(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
  EXPECT(fibonacci(rounds) > 0);
}

static void rare_tasks(void) {
  int parts = 0, reduced = 0;
#pragma omp parallel num_threads(2) reduction(task, + : reduced)
#pragma omp single
  {
    omp_event_handle_t event;
#pragma omp task detach(event) in_reduction(+ : reduced)
    {
      reduced += 5;
      omp_fulfill_event(event);
    }
    for (int i = 0; i < 20; ++i) {
#pragma omp task untied
      {
        __sync_fetch_and_add(&parts, 1);
#pragma omp taskyield
        __sync_fetch_and_add(&parts, 1);
      }
    }
#pragma omp taskwait
  }
  EXPECT(parts == 40 && reduced == 5);
}

static void nested(void) {
  int count = 0;
  omp_set_max_active_levels(2);
  for (int round = 0; round < rounds; ++round) {
#pragma omp parallel num_threads(1 + round % 3)
#pragma omp parallel num_threads(2)
    __sync_fetch_and_add(&count, 1);
  }
  EXPECT(count == 4 * rounds);
}

static void sizes(void) {
  for (int round = 0; round < rounds; ++round) {
#pragma omp parallel num_threads(round % 3 == 2 ? 1 : 2)
    EXPECT(omp_get_num_threads() <= 2);
  }
}

static void cancelled(void) {
#pragma omp parallel num_threads(3)
  {
    if (omp_get_thread_num() == 1) {
#pragma omp cancel parallel
    }
#pragma omp barrier
    EXPECT(!omp_get_cancellation());
  }
}

/* The worker waits for its master, and is then idle. */
static void uneven(void) {
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) usleep(50000);
  usleep(100000);
}

static void killed(void) {
  locks();
#pragma omp parallel num_threads(2)
#pragma omp critical
  raise(SIGKILL);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {{"sharing", sharing}, {"recursion", recursion},   {"locks", locks},
               {"tasks", tasks},     {"rare_tasks", rare_tasks}, {"nested", nested},
               {"sizes", sizes},     {"cancelled", cancelled},   {"uneven", uneven},
               {"killed", killed}};
  rounds = argc > 2 ? atoi(argv[2]) : 1;
#ifdef WITH_MPI
  int level, one = 1, ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  for (int round = 0; round < rounds; ++round) {
#pragma omp parallel num_threads(2)
#pragma omp master
    MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
#endif
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    if (strcmp(argv[1], cases[i].name) == 0) cases[i].run();
  }
#ifdef WITH_MPI
  uneven();
  MPI_Finalize();
#endif
  return 0;
}
