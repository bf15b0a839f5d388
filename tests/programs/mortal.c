// Steps through a ring exchange, and says how far it is in a file that outlives it.
// usage: mortal STEPS [FATE [AT]]. Rank 0 meets its fate after AT steps, or after the last.
// With -DSERIAL it has no MPI. THREADS in the environment adds threads that call leaf() and wait.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <tracefold/tracefold.h>
#include <unistd.h>
#ifndef SERIAL
#include <mpi.h>
#endif

enum { kLeaves = 50, kStepsPerExchange = 200, kLeavesOfThread = 7000, kDepth = 3000 };

struct Progress {
  long pid, steps, is_finishing;
};

static int rank, size = 1;
static pthread_barrier_t threads_are_done;

__attribute__((noinline)) static void leaf(long seed) { __asm__ volatile("" : : "r"(seed) : "memory"); }

__attribute__((noinline)) static void step(long number) {
  for (int i = 0; i < kLeaves; ++i) leaf(number);
#ifndef SERIAL
  // Seldom, since ranks that share a core take a time slice for each.
  if (number % kStepsPerExchange != 0) return;
  long theirs = 0;
  MPI_Sendrecv(&number, 1, MPI_LONG, (rank + 1) % size, 0, &theirs, 1, MPI_LONG, (rank + size - 1) % size, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#endif
}

__attribute__((noinline)) static void* helper(void* stays) {
  for (int i = 0; i < kLeavesOfThread; ++i) leaf(i);
  if (stays == NULL) return NULL;
  pthread_barrier_wait(&threads_are_done);
  for (;;) pause();
}

// Never called before, so that no drain has met it.
__attribute__((noinline)) static void meet_fate(const char* fate) {
  if (strcmp(fate, "segv") == 0) *(volatile int*)(size_t)rank = 0;
  if (strcmp(fate, "kill") == 0) raise(SIGKILL);
  if (strcmp(fate, "term") == 0) raise(SIGTERM);
  if (strcmp(fate, "exit") == 0) exit(7);
  if (strcmp(fate, "pthread_exit") == 0) pthread_exit(NULL);
#ifndef SERIAL
  if (strcmp(fate, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 5);
#endif
  if (strcmp(fate, "wait") == 0) {
    while (access("go", F_OK) != 0) usleep(2000);
  }
  if (fate[0] == '!' && system(fate + 1) != 0) abort();
}

__attribute__((noinline)) static void descend(int levels) {
  if (levels == 1) raise(SIGKILL);
  if (levels > 1) descend(levels - 1);
  leaf(levels);
}

static void start_threads(int count) {
  pthread_t thread;
  pthread_barrier_init(&threads_are_done, NULL, (unsigned)count + 1);
  for (int i = 0; i < count; ++i) {
    pthread_create(&thread, NULL, helper, NULL);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, helper, &thread);
  }
}

int main(int argc, char** argv) {
  const long steps = atol(argv[1]);
  const char* fate = argc > 2 ? argv[2] : "none";
  const long at = argc > 3 ? atol(argv[3]) : steps;
  start_threads(getenv("THREADS") != NULL ? atoi(getenv("THREADS")) : 0);
#ifndef SERIAL
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
#endif
  pthread_barrier_wait(&threads_are_done);
  static struct Progress unseen;
  volatile struct Progress* own = &unseen;
  const int file = open("progress", O_RDWR);
  if (file >= 0) own = (struct Progress*)mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) + rank;
  own->pid = getpid();

  tracefold_region_begin("stepping");
  for (long done = 1; done <= steps; ++done) {
    step(done);
    own->steps = done;
    if (done != at) continue;
#ifndef SERIAL
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    if (rank != 0) continue;
    if (strcmp(fate, "deep") == 0) descend(kDepth);
    meet_fate(fate);
  }
  tracefold_region_end("stepping");
  if (rank == 0) printf("done\n");
  fflush(stdout);
  own->is_finishing = 1;
#ifndef SERIAL
  MPI_Finalize();
#endif
  return 0;
}
