// Preloaded: makes the writes into one directory fail, once so many have worked.
// FAULT="ERRNO WRITES RANK", with a rank of -1 for all. The directory's name has "run" in it.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static int fails(int file) {
  static long writes;
  int error = 0, rank = 0;
  long good_writes = 0;
  const char* own_rank = getenv("PMI_RANK") != NULL ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");
  if (sscanf(getenv("FAULT"), "%d %ld %d", &error, &good_writes, &rank) != 3) abort();
  if (rank >= 0 && (own_rank == NULL || atoi(own_rank) != rank)) return 0;
  char link[32], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) < 0 || strstr(path, "/run/") == NULL) return 0;
  if (__atomic_fetch_add(&writes, 1, __ATOMIC_RELAXED) < good_writes) return 0;
  errno = error;
  return 1;
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return fails(file) ? -1 : syscall(SYS_pwrite64, file, bytes, size, offset);
}

ssize_t pwritev(int file, const struct iovec* parts, int count, off_t offset) {
  return fails(file) ? -1 : syscall(SYS_pwritev, file, parts, count, offset, 0);
}

int posix_fallocate(int file, off_t offset, off_t size) {
  return fails(file) || syscall(SYS_fallocate, file, 0, offset, size) != 0 ? errno : 0;
}
