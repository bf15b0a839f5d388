/* Windows whose memory is all on rank 0, and that every rank uses at once. */
#include "mpi_cases.h"

enum { LENGTH = 3000 };
static long out[LENGTH], in[LENGTH];

static void use(MPI_Win window, MPI_Aint start, int unit) {
  const MPI_Aint own = start + (MPI_Aint)sizeof out * rank / unit;
  MPI_Request request;
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
  MPI_Put(out, LENGTH, MPI_LONG, 0, own, LENGTH, MPI_LONG, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  MPI_Accumulate(out, 3, MPI_SHORT, 0, own, 3, MPI_SHORT, MPI_MAX, window);
  MPI_Win_flush(0, window);
  MPI_Fetch_and_op(NULL, in, MPI_LONG, 0, own, MPI_NO_OP, window);
  MPI_Win_flush(0, window);
  MPI_Rget(in, LENGTH, MPI_LONG, 0, own, LENGTH, MPI_LONG, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Rput(out, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_sync(window);
  MPI_Win_unlock_all(window);
  MPI_Barrier(WORLD);
}

int main(int argc, char** argv) {
  MPI_Win window;
  MPI_Aint start = 0;
  void* allocated = NULL;
  MPI_Init(&argc, &argv);
  find_place();
  const MPI_Aint size = rank == 0 ? ranks * sizeof out : 0;
  void* memory = calloc(size + 1, 1);
  MPI_Win_create(memory, size, sizeof(long), MPI_INFO_NULL, WORLD, &window);
  use(window, 0, sizeof(long));
  MPI_Win_free(&window);
  MPI_Win_allocate_shared(size, 4, MPI_INFO_NULL, WORLD, &allocated, &window);
  use(window, 0, 4);
  MPI_Win_free(&window);
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
  if (rank == 0) MPI_Win_attach(window, memory, size);
  MPI_Get_address(memory, &start);
  MPI_Bcast(&start, sizeof start, MPI_BYTE, 0, WORLD);
  use(window, start, 1);
  if (rank == 0) MPI_Win_detach(window, memory);
  MPI_Win_free(&window);
  free(memory);
  return finish();
}
