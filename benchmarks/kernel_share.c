/* kernel_share KIND STEPS ROUNDS: does what costs TRACEFOLD_OS most, and prints the seconds of each lap. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kLaps = 40, kPages = 64 };

static volatile unsigned long sink;
static int rank, there[2], back[2];

__attribute__((noinline)) static void compute(long steps) {
  unsigned long state = sink;
  while (steps-- > 0) state = (state ^ state >> 7) * 0x9e3779b97f4a7c15;
  sink = state;
}

__attribute__((noinline)) static void touch_new_memory(void) {
  const long page = sysconf(_SC_PAGESIZE);
  volatile char* pages =
      mmap(NULL, kPages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < kPages; ++i) pages[i * page] = 1;
  munmap((void*)pages, kPages * page);
}

__attribute__((noinline)) static void ask_other_process(void) {
  char byte = 0;
  if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1) exit(1);
}

static void answer(void) {
  close(there[1]);
  for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;) continue;
  _exit(0);
}

static void exchange(void) {
  double mine = 0, theirs = 0;
  MPI_Sendrecv(&mine, 1, MPI_DOUBLE, 1 - rank, 0, &theirs, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  if (argc != 4 || pipe(there) != 0 || pipe(back) != 0) return 2;
  const char* const kind = argv[1];
  const long steps = atol(argv[2]), rounds = atol(argv[3]);
  if (strcmp(kind, "switches") == 0 && fork() == 0) answer();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int lap = 0; lap < kLaps; ++lap) {
    const double start = PMPI_Wtime();
    for (long round = 0; round < rounds; ++round) {
      if (steps > 0) compute(steps);
      if (kind[0] == 'f') touch_new_memory();
      if (kind[0] == 's') ask_other_process();
      if (kind[0] == 'm') exchange();
    }
    if (rank == 0) printf("%.9f\n", PMPI_Wtime() - start);
  }
  MPI_Finalize();
}
