/* planted PATTERN [STEPS]: waits of a known length and cause. Prints the seconds that each rank spent in
 * delay(), since a busy machine can make that longer than it was meant to be. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define UNSEEN static inline __attribute__((always_inline, no_instrument_function))

enum { kLarge = 4 << 20 };
static const double kWork = 0.002, kDelay = 0.02;
static int rank, ranks;
static double delayed, in[64], out[64];
static char large[kLarge];

UNSEEN double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

UNSEEN double spin(double seconds) {
  const double start = now();
  while (now() - start < seconds) continue;
  return now() - start;
}

NOINLINE void work(double seconds) { spin(seconds); }

NOINLINE void delay(int late_rank) { /* the cause */
  if (rank == late_rank) delayed += spin(kDelay);
}

UNSEEN void receive_from(int source, int tag) {
  MPI_Recv(in, 1, MPI_DOUBLE, source, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* the receive */
}

NOINLINE void overlap(int polls) {
  MPI_Request request;
  if (rank == 0) {
    MPI_Recv(large, kLarge, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return;
  }
  MPI_Isend(large, kLarge, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request); /* the stalled send */
  for (int piece = 0, done = 0; piece < 1000; ++piece) {
    work(kDelay / 1000);
    if (polls) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

NOINLINE void exchange(void) {
  MPI_Request requests[2];
  MPI_Irecv(in, 8, MPI_DOUBLE, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(out, 8, MPI_DOUBLE, (rank + 1) % ranks, 3, MPI_COMM_WORLD, &requests[1]); /* the small send */
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

NOINLINE void step(const char* pattern) {
  MPI_Comm world = MPI_COMM_WORLD;
#define IS(name) (strcmp(pattern, name) == 0)
  if (IS("no_progress") || IS("progress")) {
    overlap(IS("progress"));
    MPI_Barrier(world);
  } else if (IS("small_messages")) {
    for (int message = 0; message < 2000; ++message) exchange();
  } else if (IS("balanced")) {
    work(kDelay);
    exchange();
    MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, world);
  } else if (IS("functions")) {
    for (int call = 0; call < 20; ++call) work(0);
    exchange();
    MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, world);
  } else if (IS("mixed")) {
    exchange();
    MPI_Bcast(in, 1, MPI_DOUBLE, 1, world);
    MPI_Scan(out, in, 1, MPI_DOUBLE, MPI_SUM, world);
    MPI_Request request;
    MPI_Iallreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, world, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    work(kWork);
    delay(1);
    if (IS("late_sender") && rank == 0) receive_from(1, 0);
    if (IS("late_sender") && rank == 1) MPI_Send(out, 1, MPI_DOUBLE, 0, 0, world);
    if (IS("late_receiver") && rank == 0) MPI_Ssend(out, 1, MPI_DOUBLE, 1, 0, world);
    if (IS("late_receiver") && rank == 1) receive_from(0, 0);
    if (IS("wait_at_barrier")) MPI_Barrier(world);
    if (IS("wait_at_nxn")) MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, world);
    if (IS("early_reduce")) MPI_Reduce(out, in, 1, MPI_DOUBLE, MPI_SUM, 0, world);
    if (IS("late_broadcast")) MPI_Bcast(in, 1, MPI_DOUBLE, 1, world);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  /* The first exchange connects the ranks, which takes a time of its own. */
  MPI_Allgather(out, 1, MPI_DOUBLE, in, 1, MPI_DOUBLE, MPI_COMM_WORLD);
  for (int left = argc > 2 ? atoi(argv[2]) : 12; left > 0; --left) step(argv[1]);
  if (delayed > 0) printf("%.9f\n", delayed);
  MPI_Finalize();
  return 0;
}
