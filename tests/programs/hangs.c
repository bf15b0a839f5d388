/* Hangs for ever. Each argument names what the next two ranks do; "missing" takes three. */
#include <pthread.h>
#include <unistd.h>

#include "mpi_cases.h"

static MPI_Comm team;
static int place, partner, word;

KEEP static void sleep_on(void) {
  for (;;) pause();
}

KEEP static void receives(void) {
  MPI_Recv(&word, 1, MPI_INT, partner, 5, WORLD, MPI_STATUS_IGNORE); /* never gets one */
}

/* In the team, the two have each other's order. */
KEEP static void sends(void) { MPI_Ssend(&word, 1, MPI_INT, 1 - place, 6, team); }

KEEP static void waits(void) {
  int words[3];
  MPI_Request requests[5] = {MPI_REQUEST_NULL};
  MPI_Status statuses[5];
  MPI_Recv_init(&words[0], 1, MPI_INT, partner, 1, WORLD, &requests[1]);
  MPI_Irecv(&words[1], 1, MPI_INT, MPI_PROC_NULL, 2, WORLD, &requests[2]);
  MPI_Recv_init(&words[2], 1, MPI_INT, partner, 3, WORLD, &requests[3]);
  MPI_Start(&requests[3]);
  if (place == 0) {
    MPI_Ibarrier(team, &requests[4]);
    MPI_Waitall(5, requests, statuses);
  } else {
    MPI_Issend(&word, 1, MPI_INT, partner, 4, WORLD, &requests[4]);
    MPI_Waitany(2, &requests[3], &word, statuses);
  }
}

KEEP static void polls(void) {
  MPI_Request requests[3] = {MPI_REQUEST_NULL};
  int found = 0;
  MPI_Irecv(&word, 1, MPI_INT, partner, 1, WORLD, &requests[1]);
  MPI_Irecv(&word, 1, MPI_INT, partner, 2, WORLD, &requests[2]);
  for (;; usleep(1000)) {
    for (int i = 0; place == 0 && i < 3; ++i) MPI_Test(&requests[i], &found, MPI_STATUS_IGNORE);
    if (place == 1) MPI_Iprobe(MPI_ANY_SOURCE, 3, team, &found, MPI_STATUS_IGNORE);
  }
}

KEEP static void missing(void) {
  MPI_Barrier(team);
  if (place == 1) sleep_on();
  MPI_Barrier(team);
}

KEEP static void tags(void) {
  if (place == 0) receives();
  MPI_Send(&word, 1, MPI_INT, partner, 7, WORLD);
  finish();
}

KEEP static void fences(void) {
  MPI_Win window;
  int* base = NULL;
  MPI_Win_allocate(sizeof word, 1, MPI_INFO_NULL, team, &base, &window);
  MPI_Win_fence(0, window);
  if (place == 0) MPI_Win_fence(0, window);
  sleep_on();
}

static void* wait_for_any(void* unused) {
  MPI_Request request;
  MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, team, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return unused;
}

static void* nap(void* unused) {
  sleep_on();
  return unused;
}

KEEP static void threads(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, place == 0 ? wait_for_any : nap, NULL);
  receives();
}

/* Calls that are refused must return, and leave no note behind. */
KEEP static void refusals(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status;
  MPI_Comm copy;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  CHECK(MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_NULL, &status) != MPI_SUCCESS);
  CHECK(MPI_Barrier(MPI_COMM_NULL) != MPI_SUCCESS);
  CHECK(MPI_Comm_dup(MPI_COMM_NULL, &copy) != MPI_SUCCESS);
  CHECK(MPI_Win_fence(0, MPI_WIN_NULL) != MPI_SUCCESS);
  CHECK(MPI_File_sync(MPI_FILE_NULL) != MPI_SUCCESS);
  CHECK(MPI_Wait(NULL, &status) != MPI_SUCCESS);
  CHECK(MPI_Waitall(-1, &request, &status) != MPI_SUCCESS);
  CHECK(MPI_Ssend(&word, 1, MPI_INT, ranks, 0, WORLD) != MPI_SUCCESS);
  sleep_on();
}

int main(int argc, char** argv) {
  int level = strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, level, &level);
  find_place();
  int first = 0;
  for (int size; rank >= first + (size = strcmp(argv[1], "missing") == 0 ? 3 : 2); ++argv) first += size;
  MPI_Comm_split(WORLD, first, -rank, &team);
  MPI_Comm_rank(team, &place);
  partner = 2 * first + 1 - rank;
  CASE(receives);
  CASE(sends);
  CASE(waits);
  CASE(polls);
  CASE(missing);
  CASE(tags);
  CASE(fences);
  CASE(threads);
  CASE(refusals);
  return 1;
}
