/* Calls tiny functions very often. Its argument picks how. It prints a sum that depends on every call. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define KEEP __attribute__((noinline))

KEEP long tiny(long value) {
  if (value % 1000 == 999) return labs(value) / 7;
  __asm__ volatile("" : "+r"(value));
  return value * 3;
}

KEEP double scaled(double value, long factor) { return value * (double)tiny(factor); }

KEEP long fibonacci(int n) {
  if (n < 2) return n;
  long sum = fibonacci(n - 1);
  __asm__ volatile("" : "+r"(sum));
  return sum + fibonacci(n - 2);
}

KEEP void rest(void) { nanosleep(&(struct timespec){0, 200000000}, NULL); }

KEEP void* work(void* calls) {
  double sum = 0;
  for (long call = 0; call < (long)calls; ++call) sum += scaled(0.5, call);
  return (void*)(long)sum;
}

static long in_threads(void) {
  pthread_t threads[4];
  long sum = 0;
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < 4; ++i) pthread_create(&threads[i], NULL, work, (void*)5000000);
    for (int i = 0; i < 4; ++i) {
      void* result;
      pthread_join(threads[i], &result);
      sum += (long)result;
    }
  }
  return sum;
}

#ifdef WITH_MPI
KEEP void exchange(int tag) {
  int rank, size, value = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % size, tag, (rank + size - 1) % size, tag,
                       MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Each rank reaches its 10,000th call in another step, or in another part of it. */
static void in_steps(int steps, int uneven) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < steps; ++step) {
    work((void*)(600L + uneven * 37L * rank));
    exchange(step);
  }
  MPI_Finalize();
}
#endif

int main(int argc, char** argv) {
  const char* how = argc > 1 ? argv[1] : "";
  if (strcmp(how, "loop") == 0) printf("%ld\n", (long)work((void*)5000000));
  if (strcmp(how, "threads") == 0) printf("%ld\n", in_threads());
  if (strcmp(how, "recursion") == 0) {
    printf("%ld\n", fibonacci(30));
    nanosleep(&(struct timespec){0, 200000000}, NULL);
    rest();
  }
#ifdef WITH_MPI
  if (strcmp(how, "steps") == 0) in_steps(atoi(argv[2]), atoi(argv[3]));
#endif
  return 0;
}
