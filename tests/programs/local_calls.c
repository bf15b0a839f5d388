/* Local calls that a replay makes on stand-ins. On 2 ranks, of which only one uses its attached buffer. */
#include "mpi_cases.h"

int main(int argc, char** argv) {
  static char buffer[4096], text[MPI_MAX_ERROR_STRING + MPI_MAX_INFO_KEY];
  int number = 0, flag = 0;
  void* detached = NULL;
  MPI_Info info, copy;
  MPI_Group world, both;
  MPI_Init(&argc, &argv);
  find_place();
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_set_name(WORLD, "all");
  MPI_Comm_get_name(WORLD, text, &number);
  MPI_Error_string(MPI_ERR_TAG, text, &number);
  MPI_Pack_size(3, MPI_INT, WORLD, &number);
  MPI_Info_create(&info);
  MPI_Info_set(info, "key", "value");
  MPI_Info_dup(info, &copy);
  MPI_Info_get_nthkey(copy, 0, text);
  MPI_Info_get(copy, "key", 8, text, &flag);
  MPI_Info_free(&info);
  MPI_Info_free(&copy);
  MPI_Comm_group(WORLD, &world);
  MPI_Group_union(world, world, &both);
  MPI_Group_free(&both);
  MPI_Group_free(&world);
  for (int round = 0; round < 2; ++round) {
    MPI_Buffer_attach(buffer, sizeof buffer);
    if (rank == 0) MPI_Bsend(&flag, 1, MPI_INT, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(&flag, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&detached, &number);
  }
  return finish();
}
