/* Uses of message memory that a replay has to match, without taking much more. For one rank. */
#include "mpi_cases.h"

enum { MEBIBYTE = 1 << 20 };

static void burst(char* memory) {
  MPI_Request requests[8];
  for (int i = 0; i < 4; ++i) MPI_Irecv(memory + i * MEBIBYTE, MEBIBYTE, MPI_BYTE, 0, 1, WORLD, &requests[i]);
  for (int i = 4; i < 8; ++i) MPI_Isend(memory + i * MEBIBYTE, MEBIBYTE, MPI_BYTE, 0, 1, WORLD, &requests[i]);
  MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
}

static void roomy_receive(char* memory) {
  MPI_Request request;
  MPI_Irecv(memory + MEBIBYTE, 1000 * MEBIBYTE, MPI_BYTE, 0, 2, WORLD, &request);
  MPI_Send(memory, 8, MPI_BYTE, 0, 2, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void many_sends(char* memory) {
  MPI_Buffer_attach(memory + 2 * MEBIBYTE, 4 * MEBIBYTE);
  for (int i = 0; i < 600; ++i) {
    MPI_Request request;
    MPI_Bsend(memory, MEBIBYTE, MPI_BYTE, 0, 3, WORLD);
    MPI_Recv(memory + MEBIBYTE, MEBIBYTE, MPI_BYTE, 0, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Isend(memory, MEBIBYTE, MPI_BYTE, 0, 4, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(memory + MEBIBYTE, MEBIBYTE, MPI_BYTE, 0, 4, WORLD, MPI_STATUS_IGNORE);
  }
  void* attached;
  int size;
  MPI_Buffer_detach(&attached, &size);
}

static void many_columns(char* memory) {
  enum { COLUMNS = 200 };
  MPI_Datatype column;
  MPI_Request requests[COLUMNS];
  MPI_Type_vector(1024, 1, 1024, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  for (int i = 0; i < COLUMNS; ++i) MPI_Irecv(memory + 8 * i, 1, column, 0, 5, WORLD, &requests[i]);
  for (int i = 0; i < COLUMNS; ++i) MPI_Send(memory + 8 * (COLUMNS + i), 1, column, 0, 5, WORLD);
  MPI_Waitall(COLUMNS, requests, MPI_STATUSES_IGNORE);
  MPI_Type_free(&column);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  find_place();
  char* memory = calloc(1024, MEBIBYTE);
  CHECK(memory != NULL);
  burst(memory);
  roomy_receive(memory);
  if (argc > 1) {
    many_sends(memory);
    many_columns(memory);
  }
  free(memory);
  return finish();
}
