/* Every way to read and write a file. The nth way moves n ints, in each direction. */
#include "mpi_cases.h"

#define NAME "a <&\"'> b.dat"
#define AT (rank * 400)
#define IGNORE MPI_STATUS_IGNORE

#define WAIT_FOR(call) \
  call;                \
  MPI_Wait(&request, IGNORE)

#define ALL_WAYS(verb)                                                        \
  MPI_File_seek(file, AT, MPI_SEEK_SET);                                      \
  MPI_File_seek_shared(file, 0, MPI_SEEK_SET);                                \
  MPI_File_##verb(file, data, 1, MPI_INT, IGNORE);                            \
  MPI_File_##verb##_at(file, AT, data, 2, MPI_INT, IGNORE);                   \
  MPI_File_##verb##_all(file, data, 3, MPI_INT, IGNORE);                      \
  MPI_File_##verb##_at_all(file, AT, data, 4, MPI_INT, IGNORE);               \
  MPI_File_##verb##_shared(file, data, 5, MPI_INT, IGNORE);                   \
  MPI_File_##verb##_ordered(file, data, 6, MPI_INT, IGNORE);                  \
  WAIT_FOR(MPI_File_i##verb(file, data, 7, MPI_INT, &request));               \
  WAIT_FOR(MPI_File_i##verb##_at(file, AT, data, 8, MPI_INT, &request));      \
  WAIT_FOR(MPI_File_i##verb##_all(file, data, 9, MPI_INT, &request));         \
  WAIT_FOR(MPI_File_i##verb##_at_all(file, AT, data, 10, MPI_INT, &request)); \
  WAIT_FOR(MPI_File_i##verb##_shared(file, data, 11, MPI_INT, &request));     \
  MPI_File_##verb##_all_begin(file, data, 12, MPI_INT);                       \
  MPI_File_##verb##_all_end(file, data, IGNORE);                              \
  MPI_File_##verb##_at_all_begin(file, AT, data, 13, MPI_INT);                \
  MPI_File_##verb##_at_all_end(file, data, IGNORE);                           \
  MPI_File_##verb##_ordered_begin(file, data, 14, MPI_INT);                   \
  MPI_File_##verb##_ordered_end(file, data, IGNORE)

int main(int argc, char** argv) {
  int data[20] = {0};
  MPI_File file;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  find_place();
  CHECK(MPI_File_open(WORLD, "missing", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != MPI_SUCCESS);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(WORLD, NAME, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_set_size(file, 4000);
  ALL_WAYS(write);
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  ALL_WAYS(read);
  MPI_File_close(&file);

  MPI_File_open(MPI_COMM_SELF, NAME, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
  MPI_File_seek(file, -8, MPI_SEEK_END);
  MPI_File_read(file, data, 20, MPI_INT, IGNORE);
  MPI_File_close(&file);
  MPI_Barrier(WORLD);
  if (rank == 0) MPI_File_delete(NAME, MPI_INFO_NULL);
  return finish();
}
