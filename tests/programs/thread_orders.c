/* Threads whose order a replay has to keep, or to do without. On 2 ranks. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "mpi_cases.h"

#define OTHER (1 - rank)
#define IGNORE MPI_STATUS_IGNORE
enum { kThreads = 3, kRounds = 6, kLarge = 70000, kShortLived = 300 };

static char out[kLarge + kThreads];
static _Thread_local char in[kLarge + kThreads];
static MPI_Comm comms[kThreads];
static MPI_Request handed[kRounds];

static void start_mpi(int level) {
  int provided = 0;
  MPI_Init_thread(NULL, NULL, level, &provided);
  CHECK(provided >= level);
  find_place();
}

static void (*work)(int thread);

static void* run_work(void* number) {
  work((int)(long)number);
  return NULL;
}

static void run_threads(int count, void (*each)(int thread)) {
  pthread_t threads[kThreads];
  work = each;
  for (long i = 0; i < count; ++i) pthread_create(&threads[i], NULL, run_work, (void*)i);
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
}

static void use_own_lanes(int thread) {
  for (int round = 0; round < kRounds; ++round) {
    MPI_Request request;
    MPI_Irecv(in, 100, MPI_BYTE, MPI_ANY_SOURCE, thread, WORLD, &request);
    MPI_Send(out, thread + 1, MPI_BYTE, OTHER, thread, WORLD);
    MPI_Wait(&request, IGNORE);
    MPI_Barrier(comms[thread]);
  }
  MPI_Comm_free(&comms[thread]);
}

static void own_lanes(void) {
  start_mpi(MPI_THREAD_MULTIPLE);
  for (int i = 0; i < kThreads; ++i) MPI_Comm_dup(WORLD, &comms[i]);
  run_threads(kThreads, use_own_lanes);
}

/* Each step needs the one before, whichever thread made it. */
static void make_step(int step) {
  static MPI_Comm comm;
  static MPI_Win window;
  static MPI_Request request, persistent;
  static MPI_Message message;
  static char exposed[8], kept[2][100];
  const int bytes = step + 1;
  switch (step % 16) {
    case 0: MPI_Comm_dup(WORLD, &comm); break;
    case 1: MPI_Bcast(in, bytes, MPI_BYTE, 1, comm); break;
    case 2: MPI_Recv_init(kept[0], 100, MPI_BYTE, OTHER, 1, comm, &persistent); break;
    case 3: MPI_Start(&persistent); break;
    case 4: MPI_Irecv(kept[1], 100, MPI_BYTE, MPI_ANY_SOURCE, 2, comm, &request); break;
    case 5: MPI_Send(out, bytes, MPI_BYTE, OTHER, 1, comm); break;
    case 6: MPI_Ssend(out, bytes, MPI_BYTE, OTHER, 2, comm); break;
    case 7: MPI_Waitall(2, (MPI_Request[]){request, persistent}, (MPI_Status[2]){0}); break;
    case 8: MPI_Request_free(&persistent); break;
    case 9: MPI_Isend(out, bytes, MPI_BYTE, OTHER, 2, comm, &request); break;
    case 10: MPI_Mprobe(OTHER, MPI_ANY_TAG, comm, &message, IGNORE); break;
    case 11:
      MPI_Mrecv(in, 100, MPI_BYTE, &message, IGNORE);
      MPI_Wait(&request, IGNORE);
      break;
    case 12:
      MPI_Win_create(exposed, sizeof exposed, 1, MPI_INFO_NULL, comm, &window);
      MPI_Win_fence(0, window);
      break;
    case 13: MPI_Put(out, 4, MPI_BYTE, OTHER, 0, 4, MPI_BYTE, window); break;
    case 14:
      MPI_Win_fence(0, window);
      MPI_Win_free(&window);
      break;
    default: MPI_Comm_free(&comm);
  }
}

/* The ranks deal the steps out differently. */
static void take_turns(int thread) {
  static atomic_int next;
  for (int step = 0; step < 32; ++step) {
    if ((step * (rank + 1) + step / 16) % kThreads != thread) continue;
    while (next != step) usleep(50);
    make_step(step);
    ++next;
  }
}

static void serialized(void) {
  start_mpi(MPI_THREAD_SERIALIZED);
  run_threads(kThreads, take_turns);
}

/* Rank 0 sends a task only when the one before is answered, so a thread that waits out of turn hangs all. */
static void serve(int thread) {
  for (int round = 0; round < kRounds; ++round) {
    MPI_Request request;
    MPI_Message message;
    if (thread == 0) MPI_Recv(in, sizeof in, MPI_BYTE, 0, 1, WORLD, IGNORE);
    if (thread == 1) {
      MPI_Irecv(in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
      MPI_Wait(&request, IGNORE);
    }
    if (thread == 2) {
      MPI_Mprobe(0, 1, WORLD, &message, IGNORE);
      MPI_Mrecv(in, sizeof in, MPI_BYTE, &message, IGNORE);
    }
    MPI_Ssend(out, 1, MPI_BYTE, 0, 2, WORLD);
  }
}

static void race_for_tasks(void) {
  start_mpi(MPI_THREAD_MULTIPLE);
  if (rank == 1) return run_threads(kThreads, serve);
  for (int task = 0; task < kThreads * kRounds; ++task) {
    MPI_Ssend(out, task, MPI_BYTE, 1, 1, WORLD);
    MPI_Recv(in, 1, MPI_BYTE, 1, 2, WORLD, IGNORE);
  }
}

static void ask(int thread) {
  for (int round = 0; round < kRounds; ++round) {
    MPI_Send(out, kLarge + thread, MPI_BYTE, 1, 1, WORLD);
    MPI_Sendrecv(out, 1, MPI_BYTE, 1, 10 + thread, in, 1, MPI_BYTE, 1, 10 + thread, WORLD, IGNORE);
  }
}

/* Rank 1 has room for just the message that it found, and then talks to the thread that sent it. */
static void race_with_sizes(void) {
  start_mpi(MPI_THREAD_MULTIPLE);
  if (rank == 0) return run_threads(kThreads, ask);
  for (int i = 0; i < kThreads * kRounds; ++i) {
    MPI_Status status;
    int bytes = 0;
    MPI_Probe(0, 1, WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    MPI_Recv(in, bytes, MPI_BYTE, 0, 1, WORLD, IGNORE);
    const int tag = 10 + bytes - kLarge;
    MPI_Sendrecv(out, 1, MPI_BYTE, 0, tag, in, 1, MPI_BYTE, 0, tag, WORLD, IGNORE);
  }
}

static void talk_within_the_rank(int thread) {
  if (thread == 0) MPI_Ssend(out, 5, MPI_BYTE, rank, 3, WORLD);
  if (thread == 1) MPI_Recv(in, 5, MPI_BYTE, MPI_ANY_SOURCE, 3, WORLD, IGNORE);
}

static void listen_or_cancel(int thread) {
  MPI_Request copy = handed[0];
  if (thread == 0) MPI_Wait(&copy, IGNORE);
  if (thread == 0) return;
  usleep(20000);
  MPI_Cancel(&copy);
}

static void within_a_rank(void) {
  start_mpi(MPI_THREAD_MULTIPLE);
  run_threads(2, talk_within_the_rank);
  MPI_Irecv(in, 1, MPI_BYTE, MPI_ANY_SOURCE, 4, WORLD, &handed[0]);
  run_threads(2, listen_or_cancel);
}

enum { kMany = 3000 };
static MPI_Request many[kMany];

static void complete_many(int thread) {
  for (int i = thread; i < kMany; i += 2) MPI_Wait(&many[thread == 0 ? i : kMany - i], IGNORE);
}

/* More than a replay reads ahead, completed by two other threads, one of which goes backwards. */
static void many_wildcards(void) {
  start_mpi(MPI_THREAD_MULTIPLE);
  for (int i = 0; i < kMany; ++i) {
    if (rank == 0) MPI_Send(NULL, 0, MPI_BYTE, 1, i, WORLD);
    if (rank == 1) MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &many[i]);
  }
  if (rank == 1) run_threads(2, complete_many);
}

static void send_one(int thread) {
  static int bytes;
  MPI_Send(out, ++bytes % 50, MPI_BYTE, 1, 1, WORLD);
}

static void one_after_another(void) {
  start_mpi(MPI_THREAD_SERIALIZED);
  for (int i = 0; i < kShortLived; ++i) {
    if (rank == 0) run_threads(1, send_one);
    if (rank == 1) MPI_Recv(in, 50, MPI_BYTE, 0, 1, WORLD, IGNORE);
  }
}

static void only_compute(int thread) { sched_yield(); }

static void funneled(void) {
  start_mpi(MPI_THREAD_FUNNELED);
  run_threads(kThreads, only_compute);
  MPI_Barrier(WORLD);
}

/* These three end only if the library buffers the sends. */
static void head_to_head(void) {
  MPI_Request request;
  start_mpi(MPI_THREAD_SINGLE);
  MPI_Send(out, 6000, MPI_BYTE, OTHER, 1, WORLD);
  MPI_Recv(in, 6000, MPI_BYTE, OTHER, 1, WORLD, IGNORE);
  MPI_Isend(out, 6000, MPI_BYTE, OTHER, 2, WORLD, &request);
  MPI_Wait(&request, IGNORE);
  MPI_Barrier(WORLD);
  MPI_Recv(in, 6000, MPI_BYTE, OTHER, 2, WORLD, IGNORE);
}

static void send_before_any_receive(int thread) { MPI_Send(out, 6000, MPI_BYTE, OTHER, 1, WORLD); }

static void threads_head_to_head(void) {
  start_mpi(MPI_THREAD_MULTIPLE);
  send_before_any_receive(0);
  run_threads(1, send_before_any_receive);
  for (int i = 0; i < 2; ++i) MPI_Recv(in, 6000, MPI_BYTE, OTHER, 1, WORLD, IGNORE);
}

static void persistent_head_to_head(void) {
  MPI_Request request;
  start_mpi(MPI_THREAD_SINGLE);
  MPI_Send_init(out, 6000, MPI_BYTE, OTHER, 1, WORLD, &request);
  MPI_Start(&request);
  MPI_Wait(&request, IGNORE);
  MPI_Recv(in, 6000, MPI_BYTE, OTHER, 1, WORLD, IGNORE);
  MPI_Request_free(&request);
}

int main(int argc, char** argv) {
  CASE(own_lanes);
  CASE(serialized);
  CASE(race_for_tasks);
  CASE(race_with_sizes);
  CASE(within_a_rank);
  CASE(many_wildcards);
  CASE(one_after_another);
  CASE(funneled);
  CASE(head_to_head);
  CASE(threads_head_to_head);
  CASE(persistent_head_to_head);
  return finish();
}
