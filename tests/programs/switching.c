/* Turns recording off and on at awkward places. The first argument names the case. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <tracefold/tracefold.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) void

static volatile int sink;
static pthread_barrier_t turn;

FUNCTION seen(void) { ++sink; }
FUNCTION unseen(void) { --sink; }
FUNCTION stop(void) { tracefold_recording_off(); }
FUNCTION resume_inside(void) {
  unseen();
  tracefold_recording_on();
  seen();
}

static void* worker(void* unused) {
  for (int round = 0; round < 3; ++round) {
    pthread_barrier_wait(&turn);
    for (int i = 0; i < 10000; ++i) round == 1 ? unseen() : seen();
    pthread_barrier_wait(&turn);
  }
  return unused;
}

FUNCTION switch_for_a_thread(void) {
  pthread_t thread;
  pthread_barrier_init(&turn, NULL, 2);
  pthread_create(&thread, NULL, worker, NULL);
  for (int round = 0; round < 3; ++round) {
    round == 1 ? tracefold_recording_off() : tracefold_recording_on();
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
  }
  pthread_join(thread, NULL);
}

/* A communicator and a request begin while it is off, and are used once it is on. */
FUNCTION straddle(int rank) {
  MPI_Comm copy;
  MPI_Request request;
  int in = 0;
  tracefold_recording_off();
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Irecv(&in, 1, MPI_INT, 1 - rank, 0, copy, &request);
  if (rank == 0) MPI_Send(&rank, 1, MPI_INT, 1, 0, copy);
  tracefold_recording_on();
  if (rank == 1) MPI_Send(&rank, 1, MPI_INT, 0, 0, copy);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Barrier(copy);
}

/* Dies after a checkpoint at which a parameter was open and recording off. */
FUNCTION die(void) {
  tracefold_parameter_string("state", "dying");
  for (int i = 0; i < 100; ++i) tracefold_counter("beats", 2);
  stop();
  usleep(1300000);
  resume_inside();
  tracefold_counter("beats", 4);
  raise(SIGKILL);
}

int main(int argc, char** argv) {
  int rank = 0;
  const char* const what = argv[1];
  if (strcmp(what, "nested") == 0) tracefold_recording_off();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(what, "nested") == 0) {
    resume_inside();
    stop();
    stop();
    for (int i = 0; i < 20000; ++i) unseen();
    usleep(30000);
  }
  if (strcmp(what, "thread") == 0) switch_for_a_thread();
  if (strcmp(what, "straddle") == 0) straddle(rank);
  if (strcmp(what, "die") == 0) die();
  MPI_Finalize();
  return 0;
}
