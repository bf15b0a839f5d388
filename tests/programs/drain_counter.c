/* Preloaded: prints how often signals were held off, which every drain does. With REFUSE set to "pwrite" or
 * "all", it stands for a system that does not let code be changed in that way. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static long holds;

int pthread_sigmask(int how, const sigset_t* set, sigset_t* before) {
  holds += how == SIG_BLOCK;
  return syscall(SYS_rt_sigprocmask, how, set, before, 8) == 0 ? 0 : errno;
}

static int refusal(void) {
  errno = EACCES;
  return -1;
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  if (size == 1 && getenv("REFUSE")) return refusal();
  return syscall(SYS_pwrite64, file, bytes, size, offset);
}

int mprotect(void* start, size_t size, int protection) {
  const char* refused = getenv("REFUSE");
  if ((protection & PROT_EXEC) && refused && strcmp(refused, "all") == 0) return refusal();
  return syscall(SYS_mprotect, start, size, protection);
}

__attribute__((destructor)) static void print_holds(void) { fprintf(stderr, "%ld\n", holds); }
