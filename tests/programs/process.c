/* What else a process may do, with and around MPI. On 2 ranks. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <tracefold/tracefold.h>
#include <unistd.h>

#include "mpi_cases.h"

KEEP void leaf(void) { TOUCH(); }

static void call_leaf(int times) {
  while (times-- > 0) leaf();
}

static void start(void) {
  MPI_Init(NULL, NULL);
  find_place();
}

static void finish_late(void) {
  finish();
  leaf();
}

static void finalize_in_an_exit_handler(void) {
  atexit(finish_late);
  start();
  exit(0);
}

static int finishes_in_destructor;

__attribute__((destructor)) static void destructor(void) {
  if (finishes_in_destructor) finish_late();
}

static void finalize_in_a_destructor(void) {
  finishes_in_destructor = 1;
  start();
  exit(0);
}

/* Only rank 1 makes the calls, and the process learns that from its launcher alone. */
static void busy_before_init(void) {
  const char* launched = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");
  call_leaf(atoi(launched) * 1000000);
  start();
}

static void forks(void) {
  int status = 0;
  start();
  call_leaf(10);
  const pid_t child = fork();
  if (child == 0) {
    call_leaf(5000);
    exit(4);
  }
  CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 4);
  CHECK(system("ls / | wc -l >/dev/null") == 0);
  MPI_Barrier(WORLD);
}

static void changes_its_surroundings(void) {
  CHECK(chdir("/") == 0);
  setlocale(LC_ALL, "C.UTF-8");
  start();
  static char* nothing[1];
  environ = nothing;
  call_leaf(1000000);
}

/* The region's name earns a warning, which must not land in the file. */
static void reuses_stderr(void) {
  char name[20];
  start();
  snprintf(name, sizeof name, "data.%d", rank);
  close(STDERR_FILENO);
  CHECK(open(name, O_WRONLY | O_CREAT, 0600) == STDERR_FILENO && write(STDERR_FILENO, "data", 4) == 4);
  tracefold_region_end("never begun");
}

static void every_tick(void (*handler)(int), long microseconds) {
  const struct itimerval timer = {{0, microseconds}, {0, microseconds}};
  const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &timer, NULL);
}

static volatile sig_atomic_t ticks;

KEEP void count_tick(int signal) { ++ticks; }

/* Prints how often the handler ran. */
static void interrupted(void) {
  every_tick(count_tick, 1000);
  while (ticks < 200) {
    errno = EDOM;
    leaf();
    CHECK(errno == EDOM);
  }
  every_tick(SIG_IGN, 0);
  printf("%d\n", (int)ticks);
  exit(0);
}

KEEP void leave_now(int signal) { exit(5); }

static void exits_in_a_handler(void) {
  every_tick(leave_now, 20000);
  for (;;) leaf();
}

static sigjmp_buf loop;

KEEP void jump_back(int signal) { siglongjmp(loop, ++ticks); }
KEEP void afterwards(void) { TOUCH(); }

static void jumps_out_of_a_handler(void) {
  if (sigsetjmp(loop, 1) == 0) every_tick(jump_back, 1000);
  while (ticks < 100) leaf();
  every_tick(SIG_IGN, 0);
  afterwards();
  exit(0);
}

KEEP void dive(int depth) {
  if (depth == 0) siglongjmp(loop, 1);
  dive(depth - 1);
  TOUCH();
}

KEEP long many_arguments(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
  TOUCH();
  return a + b + c + d + e + f + g + h + i + j;
}

static void jumps_and_lingers(void) {
  if (sigsetjmp(loop, 0) == 0) dive(4);
  usleep(100000);
  CHECK(many_arguments(1, 2, 3, 4, 5, 6, 7, 8, 9, 10) == 55);
  exit(0);
}

KEEP void exit_from(int depth) {
  if (depth == 0) exit(3);
  exit_from(depth - 1);
  TOUCH();
}

static void exits_three_frames_down(void) { exit_from(2); }

static void* call_often(void* unused) {
  call_leaf(500000);
  return NULL;
}

static void small_stack(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  CHECK(pthread_create(&thread, &attributes, call_often, NULL) == 0);
  pthread_join(thread, NULL);
  exit(0);
}

#if MPI_VERSION < 4
int MPI_Session_init(void);
#endif
#pragma weak MPI_Session_init

/* Programs that adapt to their library ask in these ways. */
static void looks_for_functions(void) {
  start();
  CHECK((MPI_Session_init != NULL) == (MPI_VERSION >= 4));
  CHECK((dlsym(RTLD_DEFAULT, "MPI_Send_c") != NULL) == (MPI_VERSION >= 4));
  CHECK((dlerror() == NULL) == (MPI_VERSION >= 4));
  CHECK(dlsym(RTLD_NEXT, "tracefold_region_begin") == dlsym(RTLD_DEFAULT, "tracefold_region_begin"));
}

int main(int argc, char** argv) {
  CASE(finalize_in_an_exit_handler);
  CASE(finalize_in_a_destructor);
  CASE(busy_before_init);
  CASE(forks);
  CASE(changes_its_surroundings);
  CASE(reuses_stderr);
  CASE(interrupted);
  CASE(exits_in_a_handler);
  CASE(jumps_out_of_a_handler);
  CASE(jumps_and_lingers);
  CASE(exits_three_frames_down);
  CASE(small_stack);
  CASE(looks_for_functions);
  return finish();
}
