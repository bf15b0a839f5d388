/* Prints the time of one small call on a file. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

#define MEASURE(name, count, call)                            \
  if (strcmp(argv[1], name) == 0) {                           \
    const double start = nanoseconds();                       \
    for (int i = 0; i < (count); ++i) failures += (call) < 0; \
    printf("%f ns\n", (nanoseconds() - start) / (count));     \
  }

int main(int argc, char** argv) {
  FILE* stream = fopen("calls.dat", "w");
  if (argc != 2 || stream == NULL) return 2;
  int failures = 0;
  MEASURE("fputc", 5000000, fputc('a', stream))
  MEASURE("fwrite", 2000000, (int)fwrite(&i, sizeof i, 1, stream) - 1)
  MEASURE("fprintf", 1000000, fprintf(stream, "%d\n", i))
  MEASURE("pwrite", 100000, pwrite(fileno(stream), &i, sizeof i, 0))
  MEASURE("open", 10000, close(open("calls.dat", O_RDONLY)))
  return failures != 0 || fclose(stream) != 0 || remove("calls.dat") != 0;
}
