/* Regions that sleep, lose their core, fault and move. Each prints its own time on a core. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "check.h"
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define UNSEEN __attribute__((no_instrument_function))

static cpu_set_t allowed;

UNSEEN static double on_core(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

UNSEEN static void spin(double seconds) {
  for (const double end = on_core() + seconds; on_core() < end;) TOUCH();
}

UNSEEN static void move_to(int nth) {
  nth %= CPU_COUNT(&allowed);
  int core = 0;
  while (!CPU_ISSET(core, &allowed) || nth-- > 0) ++core;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
}

/* On the caller's core, and never for longer than the caller lives. */
UNSEEN static pid_t start_rival(void) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  CHECK(child >= 0);
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  while (getppid() == parent) TOUCH();
  _exit(0);
}

UNSEEN static void end_rival(pid_t rival) {
  CHECK(kill(rival, SIGKILL) == 0 && waitpid(rival, NULL, 0) == rival);
}

KEEP static void work(double seconds) { spin(seconds); }
KEEP static void nap(void) { CHECK(usleep(60000) == 0); }
KEEP static void blink(void) { usleep(300); }
KEEP static void quiet(void) { TOUCH(); }
KEEP static void contend(void) { spin(0.06); }

/* More switches between two events than the ring holds. */
KEEP static void doze(void) {
  for (int i = 0; i < 500; ++i) usleep(50);
  TOUCH();
}

KEEP static void touch(void) {
  const long page = sysconf(_SC_PAGESIZE);
  volatile char* pages = mmap(NULL, 1500 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void*)pages, 1500 * page, MADV_NOHUGEPAGE);
  for (int i = 0; i < 1500; ++i) pages[i * page] = 1;
}

KEEP static void wander(void) {
  for (int i = 1; i <= 6; ++i) move_to(i);
  spin(0.002);
}

KEEP static void* nap_in_thread(void* unused) {
  CHECK(usleep(40000) == 0);
  return unused;
}

#define TIMED(function)                           \
  do {                                            \
    const double start = on_core();               \
    function();                                   \
    printf(#function " %f\n", on_core() - start); \
  } while (0)

KEEP static void mixture(void) {
  move_to(0);
  TIMED(nap);
  TIMED(doze);
  touch();
  wander();
  for (int i = 0; i < 40; ++i) {
    blink();
    errno = EDOM;
    quiet();
    CHECK(*(volatile int*)&errno == EDOM);
  }
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, nap_in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
  const pid_t rival = start_rival();
  TIMED(contend);
  end_rival(rival);
}

KEEP static void killed(void) {
  nap();
  raise(SIGKILL);
}

/* The child has none of the kernel's pages, and no handler has told it so. */
KEEP static void bare_fork(void) {
  const pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  quiet();
  if (child == 0) _exit(0);
  int status = 1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

#ifdef WITH_MPI
/* Rank 1 has rivals for its core, or else that many times the work. */
KEEP static void steps(int rivals, int factor) {
  int rank = 0;
  pid_t started[3];
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  move_to(rank);
  for (int i = 0; rank == 1 && i < rivals; ++i) started[i] = start_rival();
  for (int step = 0; step < 12; ++step) {
    work(0.01 * (rank == 1 ? factor : 1));
    MPI_Barrier(MPI_COMM_WORLD);
  }
  for (int i = 0; rank == 1 && i < rivals; ++i) end_rival(started[i]);
}
#endif

int main(int argc, char** argv) {
  CHECK(argc == 2 && sched_getaffinity(0, sizeof allowed, &allowed) == 0);
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
  strcmp(argv[1], "crowded") == 0 ? steps(3, 1) : steps(0, 4);
  MPI_Finalize();
#endif
  CASE(mixture);
  CASE(killed);
  CASE(bare_fork);
}
