/* MPI_THREAD_MULTIPLE. On 2 ranks. */
#include <pthread.h>
#include <sched.h>
#include <tracefold/tracefold.h>

#include "mpi_cases.h"

#define OTHER (1 - rank)
enum { kThreads = 4, kRounds = 200 };

static MPI_Comm comms[kThreads];
static MPI_Request handed_over;
static int handed_value;
static MPI_File file;

static void start_mpi(void) {
  int provided = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
  CHECK(provided == MPI_THREAD_MULTIPLE);
  find_place();
}

static void run_threads(int count, void* (*work)(void*)) {
  pthread_t threads[kThreads];
  for (long i = 0; i < count; ++i) pthread_create(&threads[i], NULL, work, (void*)i);
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
}

/* A thread's tag is its number, and its messages have one int more than that. */
static void* exchange(void* number) {
  const int tag = (int)(long)number;
  int out[kThreads] = {tag}, in[kThreads];
  for (int round = 0; round < kRounds; ++round) {
    MPI_Comm comm = WORLD;
    MPI_Request started, requests[2];
    tracefold_region_begin("round");
    if (round % 50 == 0) MPI_Comm_dup(comms[tag], &comm);
    MPI_Irecv(in, kThreads, MPI_INT, OTHER, tag, comm, &started);
    requests[0] = started;
    MPI_Isend(out, tag + 1, MPI_INT, OTHER, tag, comm, &started);
    requests[1] = started;
    for (int done = 0; !done; sched_yield()) MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    if (comm != WORLD) MPI_Comm_free(&comm);
    CHECK(in[0] == tag);
    tracefold_region_end("round");
  }
  return NULL;
}

static void exchanges(void) {
  start_mpi();
  for (int i = 0; i < kThreads; ++i) MPI_Comm_dup(WORLD, &comms[i]);
  run_threads(kThreads, exchange);
}

/* The receive blocks until the other thread has sent, so a lock that it held would be a deadlock. */
static void* complete_or_send(void* number) {
  if (number == NULL) MPI_Wait(&handed_over, MPI_STATUS_IGNORE);
  if (number != NULL) MPI_Ssend(&rank, 1, MPI_INT, OTHER, 7, WORLD);
  return NULL;
}

static void handed_to_another_thread(void) {
  start_mpi();
  MPI_Irecv(&handed_value, 1, MPI_INT, OTHER, 7, WORLD, &handed_over);
  run_threads(2, complete_or_send);
  CHECK(handed_value == OTHER);
}

static MPI_Datatype ten_ints;

/* Rank 1's probe shows that the send has begun, and the send cannot end before rank 1 is told to go on. */
static void* send_or_free(void* number) {
  static int data[10];
  if (number == NULL) MPI_Ssend(data, 1, ten_ints, 1, 1, comms[0]);
  if (number == NULL) return NULL;
  MPI_Recv(NULL, 0, MPI_BYTE, 1, 2, WORLD, MPI_STATUS_IGNORE);
  MPI_Type_free(&ten_ints);
  MPI_Comm_free(&comms[0]);
  MPI_Type_contiguous(99, MPI_INT, &ten_ints);
  MPI_Send(NULL, 0, MPI_BYTE, 1, 3, WORLD);
  return NULL;
}

static void freed_during_a_call(void) {
  int data[10];
  start_mpi();
  MPI_Comm_dup(WORLD, &comms[0]);
  MPI_Type_contiguous(10, MPI_INT, &ten_ints);
  MPI_Type_commit(&ten_ints);
  if (rank == 0) {
    run_threads(2, send_or_free);
  } else {
    MPI_Probe(0, 1, comms[0], MPI_STATUS_IGNORE);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, 2, NULL, 0, MPI_BYTE, 0, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(data, 10, MPI_INT, 0, 1, comms[0], MPI_STATUS_IGNORE);
    MPI_Comm_free(&comms[0]);
  }
  MPI_Type_free(&ten_ints);
}

static void* start_write(void* number) {
  MPI_File_iwrite_at(file, rank * 4, &rank, 1, MPI_INT, &handed_over);
  return NULL;
}

static void write_completed_by_an_earlier_thread(void) {
  start_mpi();
  MPI_File_open(WORLD, "out.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  run_threads(1, start_write);
  MPI_Wait(&handed_over, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void say_goodbye(void* value) { MPI_Barrier(WORLD); }

static void* leave_data_behind(void* number) {
  pthread_key_t key;
  pthread_key_create(&key, say_goodbye);
  pthread_setspecific(key, &key);
  return NULL;
}

static void call_as_a_thread_ends(void) {
  start_mpi();
  run_threads(1, leave_data_behind);
}

static void* run_all_of_mpi(void* number) {
  start_mpi();
  MPI_Barrier(WORLD);
  finish();
  return NULL;
}

static void started_by_another_thread(void) {
  run_threads(1, run_all_of_mpi);
  exit(0);
}

KEEP static void tick(void) { TOUCH(); }

static void* stay_busy(void* number) {
  for (;; sched_yield()) {
    tracefold_region_begin("busy");
    tick();
    tracefold_region_end("busy");
  }
}

static void busy_during_finalize(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, stay_busy, NULL);
  pthread_detach(thread);
  start_mpi();
}

int main(int argc, char** argv) {
  CASE(exchanges);
  CASE(handed_to_another_thread);
  CASE(freed_during_a_call);
  CASE(write_completed_by_an_earlier_thread);
  CASE(call_as_a_thread_ends);
  CASE(started_by_another_thread);
  CASE(busy_during_finalize);
  return finish();
}
