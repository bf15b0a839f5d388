/* A PMPI timer that shares nothing with Tracefold, for programs that call MPI from one thread. Preloaded, it
 * writes $PMPI_TIMES.RANK: the seconds from the end of MPI_Init to the start of MPI_Finalize, and the seconds
 * of those inside communication calls. With -DWALL_ONLY it wraps none of them, and so costs nothing.
 *   mpicc -O2 -shared -fPIC pmpi_timer.c -o pmpi_timer.so */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static inline uint64_t ticks(void) {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return nanoseconds();
#endif
}

static uint64_t first_nanosecond, first_tick, mpi_ticks;
static bool running;

static void start(void) {
  running = true;
  mpi_ticks = 0;
  first_nanosecond = nanoseconds();
  first_tick = ticks();
}

static void stop(void) {
  if (!running) return;
  running = false;
  const double mpi_share = (double)mpi_ticks / (double)(ticks() - first_tick);
  const double seconds = 1e-9 * (double)(nanoseconds() - first_nanosecond);
  const char* prefix = getenv("PMPI_TIMES");
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  char path[4096];
  snprintf(path, sizeof path, "%s.%d", prefix != NULL ? prefix : "pmpi-times", rank);
  FILE* file = fopen(path, "w");
  if (file == NULL || fprintf(file, "%.9f %.9f\n", seconds, mpi_share * seconds) < 0 || fclose(file) != 0) {
    perror(path);
    PMPI_Abort(MPI_COMM_WORLD, 1);
  }
}

int MPI_Init(int* argc, char*** argv) {
  const int result = PMPI_Init(argc, argv);
  start();
  return result;
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  const int result = PMPI_Init_thread(argc, argv, required, provided);
  start();
  return result;
}

int MPI_Finalize(void) {
  stop();
  return PMPI_Finalize();
}

/* Only a Fortran program has the library that defines the pmpi_ names. */
#define IF_FORTRAN __attribute__((weak))
IF_FORTRAN void pmpi_init_(MPI_Fint* error);
IF_FORTRAN void pmpi_init_thread_(MPI_Fint* required, MPI_Fint* provided, MPI_Fint* error);
IF_FORTRAN void pmpi_finalize_(MPI_Fint* error);

void mpi_init_(MPI_Fint* error) {
  pmpi_init_(error);
  start();
}

void mpi_init_thread_(MPI_Fint* required, MPI_Fint* provided, MPI_Fint* error) {
  pmpi_init_thread_(required, provided, error);
  start();
}

void mpi_finalize_(MPI_Fint* error) {
  stop();
  pmpi_finalize_(error);
}

#ifndef WALL_ONLY

/* Some Fortran bindings call the C entry points. Only the outermost call counts. */
static int depth;

static inline void enter(void) {
  if (depth++ == 0) mpi_ticks -= ticks();
}

static inline void leave(void) {
  if (--depth == 0) mpi_ticks += ticks();
}

/* Every argument below is an int or a pointer, and Linux passes either in one word. So a wrapper needs only
 * their number. The assembler names keep it apart from the prototype in mpi.h. */
#define WORDS_1(type) type a
#define WORDS_2(type) WORDS_1(type), type b
#define WORDS_3(type) WORDS_2(type), type c
#define WORDS_4(type) WORDS_3(type), type d
#define WORDS_5(type) WORDS_4(type), type e
#define WORDS_6(type) WORDS_5(type), type f
#define WORDS_7(type) WORDS_6(type), type g
#define WORDS_8(type) WORDS_7(type), type h
#define WORDS_9(type) WORDS_8(type), type i
#define WORDS_10(type) WORDS_9(type), type j
#define WORDS_11(type) WORDS_10(type), type k
#define WORDS_12(type) WORDS_11(type), type l

#define TIME(Name, name, count)                                          \
  int real_##name(WORDS_##count(uintptr_t)) __asm__("PMPI_" #Name);      \
  int timed_##name(WORDS_##count(uintptr_t)) __asm__("MPI_" #Name);      \
  int timed_##name(WORDS_##count(uintptr_t)) {                           \
    enter();                                                             \
    const int result = real_##name(WORDS_##count());                     \
    leave();                                                             \
    return result;                                                       \
  }                                                                      \
  IF_FORTRAN void pmpi_##name##_(WORDS_##count(void*), MPI_Fint* error); \
  void mpi_##name##_(WORDS_##count(void*), MPI_Fint* error) {            \
    enter();                                                             \
    pmpi_##name##_(WORDS_##count(), error);                              \
    leave();                                                             \
  }

TIME(Send, send, 6)
TIME(Bsend, bsend, 6)
TIME(Rsend, rsend, 6)
TIME(Ssend, ssend, 6)
TIME(Isend, isend, 7)
TIME(Ibsend, ibsend, 7)
TIME(Irsend, irsend, 7)
TIME(Issend, issend, 7)
TIME(Recv, recv, 7)
TIME(Irecv, irecv, 7)
TIME(Mrecv, mrecv, 5)
TIME(Imrecv, imrecv, 5)
TIME(Sendrecv, sendrecv, 12)
TIME(Sendrecv_replace, sendrecv_replace, 9)
TIME(Start, start, 1)
TIME(Startall, startall, 2)

TIME(Wait, wait, 2)
TIME(Waitall, waitall, 3)
TIME(Waitany, waitany, 4)
TIME(Waitsome, waitsome, 5)
TIME(Test, test, 3)
TIME(Testall, testall, 4)
TIME(Testany, testany, 5)
TIME(Testsome, testsome, 5)
TIME(Cancel, cancel, 1)
TIME(Request_free, request_free, 1)
TIME(Probe, probe, 4)
TIME(Iprobe, iprobe, 5)
TIME(Mprobe, mprobe, 5)
TIME(Improbe, improbe, 6)

TIME(Barrier, barrier, 1)
TIME(Bcast, bcast, 5)
TIME(Reduce, reduce, 7)
TIME(Allreduce, allreduce, 6)
TIME(Reduce_scatter, reduce_scatter, 6)
TIME(Reduce_scatter_block, reduce_scatter_block, 6)
TIME(Scan, scan, 6)
TIME(Exscan, exscan, 6)
TIME(Gather, gather, 8)
TIME(Gatherv, gatherv, 9)
TIME(Scatter, scatter, 8)
TIME(Scatterv, scatterv, 9)
TIME(Allgather, allgather, 7)
TIME(Allgatherv, allgatherv, 8)
TIME(Alltoall, alltoall, 7)
TIME(Alltoallv, alltoallv, 9)
TIME(Alltoallw, alltoallw, 9)
TIME(Ibarrier, ibarrier, 2)
TIME(Ibcast, ibcast, 6)
TIME(Ireduce, ireduce, 8)
TIME(Iallreduce, iallreduce, 7)
TIME(Iallgather, iallgather, 8)
TIME(Ialltoall, ialltoall, 8)

TIME(Comm_dup, comm_dup, 2)
TIME(Comm_split, comm_split, 4)
TIME(Comm_split_type, comm_split_type, 5)
TIME(Comm_create, comm_create, 3)
TIME(Comm_create_group, comm_create_group, 4)
TIME(Cart_create, cart_create, 6)
TIME(Cart_sub, cart_sub, 3)
TIME(Comm_free, comm_free, 1)

#endif
