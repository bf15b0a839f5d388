/* Each case prints how many reads its thread asked of the kernel. */
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static volatile char* pages;
static long page_size;

KEEP static void quiet(void) { __asm__ volatile(""); }

KEEP static void fault(int page) { pages[page * page_size] = 1; }

KEEP static void nap(void) { usleep(2000); }

KEEP static void calls(void) {
  for (int i = 0; i < 9000; ++i) quiet();
}

KEEP static void mixture(void) {
  for (int i = 0; i < 1000; ++i) {
    fault(i);
    quiet();
    if (i % 50 == 0) nap();
  }
}

KEEP static void bare_fork(void) {
  const pid_t child = _Fork();
  quiet();
  if (child == 0) _exit(0);
  int status = -1;
  waitpid(child, &status, 0);
  if (status != 0) exit(1);
}

__attribute__((no_instrument_function)) static long reads_so_far(void) {
  long reads = -1;
  FILE* file = fopen("/proc/thread-self/io", "r");
  if (file == NULL) return -1;
  if (fscanf(file, "rchar: %*d wchar: %*d syscr: %ld", &reads) != 1) reads = -1;
  fclose(file);
  return reads;
}

int main(int argc, char** argv) {
  page_size = sysconf(_SC_PAGESIZE);
  pages = mmap(NULL, 1000 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void*)pages, 1000 * page_size, MADV_NOHUGEPAGE);
  const char* name = argc > 1 ? argv[1] : "";
  const long before = reads_so_far();
  if (strcmp(name, "calls") == 0) calls();
  if (strcmp(name, "mixture") == 0) mixture();
  if (strcmp(name, "bare_fork") == 0) bare_fork();
  if (strcmp(name, "closed") == 0) {
    closefrom(3);
    mixture();
  }
  printf("%ld\n", before < 0 ? -1 : reads_so_far() - before);
  return 0;
}
