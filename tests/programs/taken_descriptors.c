/* A thread gives the numbers from 500 on to a file of the program's, goes on working, and ends. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "check.h"

enum { kFirstTaken = 500, kEndOfTaken = 520, kPage = 4096, kPages = 64 };

static volatile char memory[kPages * kPage];
static int own;

__attribute__((noinline)) static void touch(int page) { memory[page * kPage] = 1; }

static void* take_numbers(void* unused) {
  for (int number = kFirstTaken; number < kEndOfTaken; ++number) CHECK(dup2(own, number) == number);
  for (int page = 0; page < kPages; ++page) touch(page);
  return unused;
}

int main(void) {
  own = open("own", O_RDWR | O_CREAT, 0600);
  CHECK(ftruncate(own, kPage) == 0);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, take_numbers, NULL) == 0 && pthread_join(thread, NULL) == 0);
  /* Each is still open, and nobody has read from it. */
  for (int number = kFirstTaken; number < kEndOfTaken; ++number) CHECK(lseek(number, 0, SEEK_CUR) == 0);
  return 0;
}
