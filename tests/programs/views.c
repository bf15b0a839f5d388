/* Prints, for each rank, what tracefold_view says of a region and the bounds that the program's own clock
 * gives. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <tracefold/mpi.h>
#include <unistd.h>

static int rank;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double nap(void) {
  const double start = now();
  usleep(10000 * (unsigned)(rank + 1));
  return now() - start;
}

__attribute__((noinline)) double recurse(int depth) {
  volatile double inner = depth == 0 ? 0 : recurse(depth - 1);
  return inner + nap();
}

static void* in_thread(void* seconds) {
  tracefold_region_begin("shared");
  *(double*)seconds = nap();
  tracefold_region_end("shared");
  return NULL;
}

/* The region has taken at least `inside`, and nothing but it has happened since `start`. */
static void show(const char* region, MPI_Comm comm, double inside, double start) {
  double seconds[2] = {-1, -1};
  if (tracefold_view(region, comm, seconds) != MPI_SUCCESS) MPI_Abort(MPI_COMM_WORLD, 1);
  printf("%s %d %.9f %.9f %.9f %.9f\n", region, rank, seconds[0], seconds[1], inside, now() - start);
  fflush(stdout);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm reversed;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);

  double start = now();
  double inside = 0;
  for (int visit = 0; visit < 3; ++visit) {
    tracefold_region_begin("closed");
    inside += nap();
    tracefold_region_end("closed");
  }
  show("closed", reversed, inside, start);

  start = now();
  inside = recurse(3);
  show("recurse", reversed, inside, start);

  start = now();
  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, &inside);
  pthread_join(thread, NULL);
  double own = 0;
  in_thread(&own);
  show("shared", reversed, inside + own, start);

  start = now();
  tracefold_region_begin("open");
  usleep(10000);
  show("open", reversed, 0.01, start);
  tracefold_region_end("open");

  show("nowhere", reversed, 0, now());
  MPI_Finalize();
  return 0;
}
