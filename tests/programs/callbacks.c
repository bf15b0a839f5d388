/* The program's code, run from inside MPI. On 2 ranks. */
#include <setjmp.h>

#include "mpi_cases.h"

static void on_deletion(MPI_Comm comm, MPI_Comm_delete_attr_function* callback) {
  int keyval;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &keyval, NULL);
  MPI_Comm_set_attr(comm, keyval, NULL);
}

static int meet(MPI_Comm comm, int keyval, void* value, void* state) { return MPI_Barrier(WORLD); }

static void barrier_in_finalize(void) { on_deletion(MPI_COMM_SELF, meet); }

static void barrier_after_the_results(void) { on_deletion(WORLD, meet); }

static int say_goodbye(MPI_Comm comm, int keyval, void* value, void* state) {
  return MPI_Ssend(&rank, 1, MPI_INT, 1, 4, comm);
}

/* Only one half of the message is in a callback, and that uses the communicator that is being freed. */
static void send_while_freeing(void) {
  MPI_Comm copy;
  int in = -1;
  MPI_Comm_dup(WORLD, &copy);
  if (rank == 0) on_deletion(copy, say_goodbye);
  if (rank == 1) MPI_Recv(&in, 1, MPI_INT, 0, 4, copy, MPI_STATUS_IGNORE);
  MPI_Comm_free(&copy);
}

static void add(void* in, void* sums, int* count, MPI_Datatype* type) {
  int size = 0;
  MPI_Type_size(*type, &size);
  for (int i = 0; i < *count; ++i) ((int*)sums)[i] += ((int*)in)[i];
}

static void own_reduction(void) {
  MPI_Op operator;
  int sum = rank + 1;
  MPI_Op_create(add, 1, &operator);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, operator, WORLD);
  CHECK(sum == 3);
}

/* External32 and a shared pointer make ROMIO call MPI_ functions itself. */
static void collective_write(void) {
  MPI_File file;
  MPI_File_open(WORLD, "out.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                &file);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL);
  MPI_File_write_at_all(file, rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static jmp_buf recovery;

static void jump_back(MPI_Comm* comm, int* error, ...) { longjmp(recovery, 1); }

static void error_handler_that_jumps(void) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(jump_back, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  if (setjmp(recovery) == 0) MPI_Send(&rank, 1, MPI_INT, 99, 0, WORLD);
  MPI_Barrier(WORLD);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  find_place();
  CASE(barrier_in_finalize);
  CASE(barrier_after_the_results);
  CASE(send_while_freeing);
  CASE(own_reduction);
  CASE(collective_write);
  CASE(error_handler_that_jumps);
  return finish();
}
