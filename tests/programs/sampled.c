/* Spends known shares of its processor time in its functions, and checks that no system call is disturbed. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "check.h"

static volatile double sink;

static inline __attribute__((always_inline)) void spin(long rounds) {
  double value = sink;
  for (long i = 0; i < rounds; ++i) value = value * 0.999 + 1;
  sink = value;
}

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

KEEP void heavy(long rounds) { spin(3 * rounds); }
KEEP void light(long rounds) { spin(rounds); }

/* Its frame has no fixed size, and is aligned. */
KEEP void solve(long rounds) {
  volatile char sized[rounds % 7 + 1];
  volatile char aligned[64] __attribute__((aligned(64)));
  sized[0] = aligned[0] = 0;
  heavy(rounds);
  light(rounds);
  sized[0] = aligned[0] + sized[0];
}

KEEP void work_for(double seconds) {
  for (const double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
       seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
    solve(30000);
}

KEEP void* worker(void* unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  work_for(0.15);
  CHECK(sigpending(&all) == 0 && sigisemptyset(&all));
  return unused;
}

static void* wait_for_ever(void* unused) {
  pause();
  return unused;
}

KEEP void rest(void) { CHECK(usleep(100000) == 0); }

KEEP void threads(void) {
  pthread_t all[3];
  void* result = NULL;
  for (int i = 0; i < 2; ++i) {
    pthread_create(&all[2], NULL, wait_for_ever, NULL);
    CHECK(usleep(2000) == 0 && pthread_cancel(all[2]) == 0);
    CHECK(pthread_join(all[2], &result) == 0 && result == PTHREAD_CANCELED);
  }
  for (int i = 0; i < 2; ++i) pthread_create(&all[i], NULL, worker, NULL);
  for (int i = 0; i < 2; ++i) pthread_join(all[i], NULL);
  rest();
  TOUCH();
}

static volatile sig_atomic_t own_ticks;

KEEP void on_tick(int number) {
  own_ticks += number == SIGPROF;
  light(100000);
  TOUCH();
}

KEEP void system_calls(void) {
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  static char zeros[1 << 22];
  const int source = open("/dev/zero", O_RDONLY);
  const struct timespec moment = {0, 1000};
  for (const double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.4;
       seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;) {
    for (int i = 0; i < 5; ++i)
      CHECK(syscall(SYS_nanosleep, &moment, NULL) == 0 && ppoll(NULL, 0, &moment, NULL) == 0);
    CHECK(read(source, zeros, sizeof zeros) == sizeof zeros);
    errno = EDOM;
    solve(20000);
    CHECK(errno == EDOM);
  }
  signal(SIGPROF, on_tick);
  const struct itimerval often = {{0, 4000}, {0, 4000}};
  setitimer(ITIMER_PROF, &often, NULL);
  work_for(0.3);
  const struct itimerval never = {{0, 0}, {0, 0}};
  setitimer(ITIMER_PROF, &never, NULL);
  CHECK(own_ticks > 0 && own_ticks < 500);
}

KEEP void replaced(void) {
  work_for(0.02);
  execlp("echo", "echo", "replaced", NULL);
}

KEEP void killed(void) {
  work_for(0.8);
  raise(SIGKILL);
}

#ifdef WITH_MPI
KEEP void exchange(void) {
  double value = 1;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
  TOUCH();
}

/* Its steps are far shorter than the time between samples. */
KEEP void steps(void) {
  MPI_Init(NULL, NULL);
  for (int step = 0; step < 6000; ++step) {
    solve(8000);
    exchange();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (getenv("KILLED")) raise(SIGKILL);
  MPI_Finalize();
  TOUCH();
}
#endif

int main(int argc, char** argv) {
  CHECK(argc == 2);
  CASE(threads);
  CASE(system_calls);
  CASE(replaced);
  CASE(killed);
#ifdef WITH_MPI
  CASE(steps);
#endif
  return 0;
}
