// Closes all its descriptors half-way, and gives the numbers from 500 on to a file of its own.
// usage: daemon closefrom|loop end|kill STEPS. With -DWITH_MPI, it starts MPI after closing.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { kFirstTaken = 500, kEndOfTaken = 520 };

static long steps;

__attribute__((noinline)) static void step(long number) { __asm__ volatile("" : : "r"(number) : "memory"); }

static void* work(void* unused) {
  for (long number = 0; number < steps; ++number) step(number);
  return unused;
}

static void close_all(const char* how) {
  if (strcmp(how, "closefrom") == 0) return closefrom(3);
  for (int number = 3; number < 1024; ++number) close(number);
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  steps = atol(argv[3]);
  work(NULL);
  close_all(argv[1]);
  const int own = open("own", O_RDWR | O_CREAT, 0600);
  for (int number = kFirstTaken; number < kEndOfTaken; ++number) dup2(own, number);
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
#endif

  work(NULL);
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
  if (strcmp(argv[2], "kill") == 0) raise(SIGKILL);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  for (int number = kFirstTaken; number < kEndOfTaken; ++number) {
    if (lseek(number, 0, SEEK_END) != 0) return 1;
  }
  puts("done");
  return 0;
}
