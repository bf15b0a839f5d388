/* Takes 8 steps that metric_plugin.c shows, and with "thread" 8 more in a second thread. */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#ifdef WITH_MPI
#include <mpi.h>
#endif

__thread int progress;

KEEP static void step(void) { ++*(volatile int*)&progress; }

KEEP static void* steps(void* unused) {
  for (int i = 0; i < 8; ++i) step();
  TOUCH();
  return unused;
}

KEEP static void allocate(void) {
  const long bytes = 2000 * sysconf(_SC_PAGESIZE);
  char* pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, bytes, MADV_NOHUGEPAGE);
  memset(pages, 1, bytes);
  CHECK(usleep(1000) == 0);
}

KEEP static void thread(void) {
  pthread_t other;
  CHECK(pthread_create(&other, NULL, steps, NULL) == 0 && pthread_join(other, NULL) == 0);
}

/* After the journal has had time to note the gauges. */
KEEP static void killed(void) {
  usleep(1200000);
  raise(SIGKILL);
}

int main(int argc, char** argv) {
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
#endif
  steps(NULL);
  if (argc > 1) {
    CASE(allocate);
    CASE(thread);
    CASE(killed);
  }
#ifdef WITH_MPI
  MPI_Finalize();
#endif
}
