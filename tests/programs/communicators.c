/* Communicators of every origin on 4 or more ranks. Each carries one message round its ring, with its own
 * tag. */
#include <mpi.h>

#include "check.h"

static void use_and_free(MPI_Comm comm, int tag) {
  if (comm == MPI_COMM_NULL) return;
  int rank, size, value = 1;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % size, tag, (rank + size - 1) % size, tag, comm,
                       MPI_STATUS_IGNORE);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
  CHECK(value == size);
  MPI_Comm_free(&comm);
}

static void from_groups(int rank) {
  const int chosen[] = {3, 0, 2};
  MPI_Group world, group;
  MPI_Comm made;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, 3, chosen, &group);
  MPI_Comm_create(MPI_COMM_WORLD, group, &made);
  use_and_free(made, 10);
  if (rank == 3 || rank == 0 || rank == 2) {
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &made);
    use_and_free(made, 11);
  }
  MPI_Group_free(&group);
  MPI_Group_free(&world);
}

static void grids(int size) {
  const int sizes[] = {2, size / 2}, wraps[] = {1, 0}, remains[] = {1, 0}, short_line = size - 1;
  MPI_Comm grid, made;
  MPI_Cart_create(MPI_COMM_WORLD, 2, sizes, wraps, 1, &grid);
  if (grid != MPI_COMM_NULL) {
    MPI_Cart_sub(grid, remains, &made);
    use_and_free(made, 20);
  }
  use_and_free(grid, 21);
  MPI_Cart_create(MPI_COMM_WORLD, 1, &short_line, wraps, 0, &grid);
  use_and_free(grid, 22);
}

/* Rank 0 alone, and all others. */
static void two_groups(int rank) {
  MPI_Comm side, both, merged;
  int value = rank;
  MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &side);
  MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, rank > 0 ? 0 : 1, 99, &both);
  if (rank == 0) MPI_Send(&value, 1, MPI_INT, 2, 30, both);
  if (rank == 3) MPI_Recv(&value, 1, MPI_INT, 0, 30, both, MPI_STATUS_IGNORE);
  MPI_Bcast(&value, 1, MPI_INT, rank == 0 ? 1 : (rank == 2 ? MPI_ROOT : MPI_PROC_NULL), both);
  CHECK(rank != 0 || value == 2);
  MPI_Intercomm_merge(both, rank == 0, &merged);
  use_and_free(merged, 31);
  MPI_Comm_free(&both);
  MPI_Comm_free(&side);
}

/* Rank 1 starts its copy only after a message that rank 0 sends after starting its own. */
static void started_copy(int rank) {
  MPI_Comm made;
  MPI_Request request;
  int value = 0;
  if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 40, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Comm_idup(MPI_COMM_WORLD, &made, &request);
  if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 40, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  use_and_free(made, 41);
}

int main(int argc, char** argv) {
  int rank, size;
  MPI_Comm made;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int tag = 0; tag < 2; ++tag) {
    MPI_Comm_dup(MPI_COMM_WORLD, &made);
    use_and_free(made, tag);
  }
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &made);
  use_and_free(made, 2);
  MPI_Comm_split(MPI_COMM_WORLD, rank == 1 ? MPI_UNDEFINED : 7, 0, &made);
  use_and_free(made, 3);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &made);
  use_and_free(made, 4);
  MPI_Comm_dup(MPI_COMM_SELF, &made);
  use_and_free(made, 5);
  MPI_Barrier(MPI_COMM_SELF);
  from_groups(rank);
  grids(size);
  two_groups(rank);
  started_copy(rank);
  MPI_Finalize();
  if (rank == 0) puts("ok");
  return 0;
}
