/* Reads the file that the first argument names, overwrites the second through a view, and deletes the third.
 */
#include "mpi_cases.h"

enum { LENGTH = 100 };

int main(int argc, char** argv) {
  int data[LENGTH] = {0};
  MPI_File file;
  MPI_Request request;
  MPI_Datatype own_share;
  MPI_Init(&argc, &argv);
  find_place();
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(WORLD, argv[1], MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  MPI_File_read_at_all(file, rank * sizeof data, data, LENGTH, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_iread(file, data, LENGTH, MPI_INT, &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_File_close(&file);

  MPI_Type_vector(LENGTH, 1, ranks, MPI_INT, &own_share);
  MPI_Type_commit(&own_share);
  MPI_File_open(WORLD, argv[2], MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, rank * sizeof(int), MPI_INT, own_share, "native", MPI_INFO_NULL);
  MPI_File_read_all(file, data, LENGTH, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_write_at_all(file, 0, data, LENGTH, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_File_close(&file);
  if (rank == 0) MPI_File_delete(argv[3], MPI_INFO_NULL);
  return finish();
}
