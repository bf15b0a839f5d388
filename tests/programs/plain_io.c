/* POSIX and stdio calls of known sizes. With -DWITH_MPI, also around and below MPI. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "check.h"

static char data[1 << 16];
/* So that a fortified build has to check at run time. */
static volatile size_t ten = 10;
static volatile int reading = O_RDONLY;

static void descriptors(void) {
  struct iovec pieces[] = {{data, 3}, {data, 4}};
  int file = open("posix.dat", O_RDWR | O_CREAT | O_TRUNC, 0640);
  CHECK(write(file, data, 1000) == 1000 && pwrite(file, data, 200, 1000) == 200);
  CHECK(writev(file, pieces, 2) == 7 && pwritev(file, pieces, 2, 0) == 7 &&
        pwritev2(file, pieces, 2, 0, 0) == 7);
  CHECK(fsync(file) == 0 && lseek(file, -5, SEEK_END) == 1195 && read(file, data, ten) == 5);
  const int copy = dup(file);
  CHECK(close(file) == 0 && pread(copy, data, ten, 0) == 10 && preadv(copy, pieces, 2, 0) == 7);
  struct stat status;
  CHECK(fstat(copy, &status) == 0 && (status.st_mode & 0707) == 0600 && close(copy) == 0);

  /* The numbers are used again, by what is no file. */
  int ends[2];
  CHECK(pipe(ends) == 0 && write(ends[1], data, 50) == 50 && read(ends[0], data, 50) == 50);
  CHECK(open("absent", reading) == -1 && errno == ENOENT);

  const int folder = open(".", reading);
  file = openat(folder, "posix.dat", reading);
  CHECK(readv(file, pieces, 2) == 7 && write(file, data, 9) == -1 && errno == EBADF);
  errno = EDOM;
  CHECK(dup2(ends[0], file) == file && errno == EDOM && unlinkat(folder, "posix.dat", 0) == 0);
  CHECK(write(ends[1], data, 50) == 50 && read(file, data, 50) == 50);
}

static void copies(void) {
  char name[] = "XXXXXX.copy";
  const int from = open("source", O_RDWR | O_CREAT, 0600), to = mkostemps(name, 5, O_CLOEXEC);
  off_t in = 100, out = 5000;
  CHECK(pwrite(from, data, 1000, 0) == 1000 && sendfile(to, from, &in, 200) == 200);
  CHECK(copy_file_range(from, &in, to, &out, SIZE_MAX / 2 + 1, 0) == 700 &&
        sendfile(to, from, NULL, 10) == 10);
  CHECK(copy_file_range(from, &in, to, &out, 30, 1) == -1 && errno == EINVAL);
}

static int (*closers[])(int) = {close};

static void addresses(void) {
  int (*volatile in_code)(int) = close;
  int (*volatile * in_data)(int) = closers;
  CHECK(in_code == *in_data && (*in_data)(open("a", O_WRONLY | O_CREAT, 0600)) == 0);
}

static void streams(void) {
  FILE* file = fopen("odd <name> \"%41\" \xc3\xa9.txt", "w+");
  for (int i = 0; i < 2000; ++i) CHECK(fprintf(file, "%5d %s\n", i, "abc") == 10);
  CHECK(fwrite(data, 100, 3, file) == 3 && fputs(ten ? "line\n" : "", file) >= 0 && fputc('x', file) == 'x');
  CHECK(fflush(file) == 0 && fseek(file, 0, SEEK_SET) == 0);
  for (int i = 0, number = 0; i < 1998; ++i) CHECK(fscanf(file, "%d abc%*c", &number) == 1 && number == i);
  char* line = NULL;
  size_t size = 0;
  CHECK(fgets(data, 10 * (int)ten, file) && getline(&line, &size, file) == 10);
  CHECK(fread(data, 30, ten, file) == 10 && fgetc(file) == 'l' && fclose(file) == 0);
  printf("to the terminal\n");
}

static void letters(void) {
  FILE* closed = fopen("closed.txt", "w");
  FILE* left_open = fopen("open.txt", "w");
  for (int i = 0; i < 1000001; ++i)
    CHECK(fputc('a', closed) == 'a' && fprintf(left_open, "%d\n", i % 10) == 2);
  CHECK(fclose(closed) == 0);
}

static void children(void) {
  const int file = open("shared.dat", O_WRONLY | O_CREAT, 0600);
  if (fork() == 0) _exit(write(file, data, 7) != 7);
  if (vfork() == 0) _exit(close(file));
  for (int i = 0, status = 0; i < 2; ++i) CHECK(wait(&status) > 0 && status == 0);
  CHECK(write(file, data, 100) == 100 && close(file) == 0);
}

static void* write_own_file(void* name) {
  for (int i = 0; i < 100; ++i) {
    const int file = open(name, O_WRONLY | O_CREAT | O_APPEND, 0600);
    CHECK(write(file, data, 10) == 10 && close(file) == 0);
  }
  return NULL;
}

static void threads(void) {
  char* names[] = {"one", "two", "two"};
  pthread_t all[3];
  for (int i = 0; i < 3; ++i) pthread_create(&all[i], NULL, write_own_file, names[i]);
  for (int i = 0; i < 3; ++i) pthread_join(all[i], NULL);
}

static void killed(void) {
  for (int i = 0; i < 3000; ++i) {
    sprintf(data, "step.%d", i % 100);
    const int file = open(data, O_WRONLY | O_CREAT, 0600);
    CHECK(write(file, data, 10) == 10 && close(file) == 0);
  }
  raise(SIGKILL);
}

#ifdef WITH_MPI
static void with_mpi(void) {
  int rank = 0;
  FILE* early = fopen("early.txt", "a");
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  CHECK(fputs("before\n", early) >= 0 && fclose(early) == 0);
  char name[32];
  sprintf(name, "rank.%d", rank);
  MPI_File shared;
  MPI_File_open(MPI_COMM_WORLD, "shared.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &shared);
  for (int step = 0; step < 20; ++step) {
    FILE* own = fopen(name, "a");
    CHECK(fwrite(data, 1, 500, own) == 500 && fclose(own) == 0);
    MPI_File_write_at(shared, (2 * step + rank) * 1000, data, 1000, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_File_read_at(shared, 0, data, 300, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&shared);
  MPI_Finalize();
}
#endif

int main(int argc, char** argv) {
  CHECK(argc == 2);
  CASE(descriptors);
  CASE(copies);
  CASE(addresses);
  CASE(streams);
  CASE(letters);
  CASE(children);
  CASE(threads);
  CASE(killed);
#ifdef WITH_MPI
  CASE(with_mpi);
#endif
  return 0;
}
