/* Every kind of window, access and synchronization. Each rank works on the next one's memory. */
#include "mpi_cases.h"

static int next, before, out[8], in[8];

static MPI_Group group_of(int member) {
  MPI_Group world, group;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 1, &member, &group);
  MPI_Group_free(&world);
  return group;
}

static void active_target(MPI_Win window, const int* memory) {
  MPI_Win_fence(0, window);
  MPI_Put(out, 2, MPI_INT, next, 0, 2, MPI_INT, window);
  MPI_Put(out, 1, MPI_INT, next, 2, 1, MPI_INT, window);
  MPI_Put(out, 8, MPI_INT, MPI_PROC_NULL, 0, 8, MPI_INT, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  CHECK(memory[2] == before);
  MPI_Group origins = group_of(before), targets = group_of(next);
  for (int round = 0, done = 0; round < 2; ++round) {
    MPI_Win_post(origins, 0, window);
    MPI_Win_start(targets, 0, window);
    MPI_Get(in, 3, MPI_INT, next, 0, 3, MPI_INT, window);
    MPI_Win_complete(window);
    if (round == 0) MPI_Win_wait(window);
    while (round == 1 && !done) MPI_Win_test(window, &done);
  }
  CHECK(in[2] == rank);
}

static void passive_target(MPI_Win window) {
  MPI_Request requests[4];
  MPI_Barrier(WORLD);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
  MPI_Accumulate(out, 4, MPI_INT, next, 0, 4, MPI_INT, MPI_SUM, window);
  MPI_Win_flush_local(next, window);
  MPI_Win_flush(next, window);
  MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, in, 5, MPI_INT, next, 0, 5, MPI_INT, MPI_NO_OP, window);
  MPI_Win_unlock(next, window);
  CHECK(in[0] == 2 * rank);
  MPI_Barrier(WORLD);
  MPI_Win_lock_all(0, window);
  MPI_Fetch_and_op(out, in, MPI_INT, next, 0, MPI_SUM, window);
  MPI_Compare_and_swap(out, out, in + 1, MPI_INT, next, 1, window);
  MPI_Win_flush_local_all(window);
  MPI_Win_flush_all(window);
  MPI_Rput(out, 6, MPI_INT, next, 8, 6, MPI_INT, window, &requests[0]);
  MPI_Rget(in, 7, MPI_INT, next, 16, 7, MPI_INT, window, &requests[1]);
  MPI_Raccumulate(out, 1, MPI_INT, next, 24, 1, MPI_INT, MPI_SUM, window, &requests[2]);
  MPI_Rget_accumulate(out, 1, MPI_INT, in + 7, 1, MPI_INT, next, 25, 1, MPI_INT, MPI_SUM, window,
                      &requests[3]);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  MPI_Win_unlock_all(window);
}

int main(int argc, char** argv) {
  static int given[32];
  int* memory = NULL;
  MPI_Win window;
  MPI_Comm later;
  MPI_Init(&argc, &argv);
  find_place();
  next = (rank + 1) % ranks;
  before = (rank + ranks - 1) % ranks;
  for (int i = 0; i < 8; ++i) out[i] = rank;
  MPI_Win_allocate(sizeof given, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
  active_target(window, memory);
  passive_target(window);
  MPI_Win_free(&window);
  MPI_Comm_dup(WORLD, &later);
  MPI_Win_create(given, sizeof given, 1, MPI_INFO_NULL, later, &window);
  MPI_Win_free(&window);
  MPI_Win_create_dynamic(MPI_INFO_NULL, later, &window);
  MPI_Win_free(&window);
  MPI_Win_allocate_shared(16, 1, MPI_INFO_NULL, later, &memory, &window);
  MPI_Barrier(later);
  MPI_Win_free(&window);
  return finish();
}
