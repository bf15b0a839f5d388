/* Buffers with and without gaps, sent by one rank to itself. Each message has a tag of its own. */
#include <stddef.h>

#include "mpi_cases.h"

static double out[1 << 19], in[1 << 19];

/* Frees the type, so that the next one gets its handle. */
static void send_from(const void* buffer, int count, MPI_Datatype type, int tag) {
  MPI_Type_commit(&type);
  MPI_Sendrecv(buffer, count, type, rank, tag, in, sizeof in, MPI_PACKED, rank, tag, WORLD,
               MPI_STATUS_IGNORE);
  /* Tracefold sees only every other type being freed. */
  tag % 2 == 0 ? MPI_Type_free(&type) : PMPI_Type_free(&type);
}

static void regular_types(void) {
  MPI_Datatype type, inner;
  MPI_Type_vector(10, 3, 20, MPI_DOUBLE, &type);
  send_from(out, 1, type, 1);
  MPI_Type_vector(10, 3, 3, MPI_DOUBLE, &type);
  send_from(out, 5, type, 2);
  MPI_Type_create_resized(MPI_INT, 0, 12, &type);
  send_from(out, 1, type, 3);
  MPI_Type_create_resized(MPI_INT, 0, 12, &type);
  send_from(out, 7, type, 4);
  MPI_Type_create_hvector(4, 1, (1 << 20) + 72, MPI_DOUBLE, &inner);
  MPI_Type_dup(inner, &type);
  MPI_Type_free(&inner);
  send_from(out, 1, type, 5);
  const int sizes[] = {4, 6, 10}, face[] = {4, 1, 10}, plane[] = {1, 6, 10}, starts[] = {0, 0, 0};
  MPI_Type_create_subarray(3, sizes, face, starts, MPI_ORDER_C, MPI_DOUBLE, &type);
  send_from(out, 1, type, 6);
  MPI_Type_create_subarray(3, sizes, plane, starts, MPI_ORDER_C, MPI_DOUBLE, &type);
  send_from(out, 1, type, 7);
  MPI_Type_create_subarray(3, sizes, plane, starts, MPI_ORDER_FORTRAN, MPI_DOUBLE, &type);
  send_from(out, 1, type, 8);
  const int whole[] = {8, 12}, ways[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
  const int blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, 2}, grid[] = {2, 3};
  MPI_Type_create_darray(6, 4, 2, whole, ways, blocks, grid, MPI_ORDER_C, MPI_INT, &type);
  send_from(out, 1, type, 9);
}

static void listed_types(void) {
  MPI_Datatype type;
  const int lengths[] = {1, 2, 0, 3, 1}, places[] = {0, 1, 5, 10, 20};
  MPI_Type_indexed(5, lengths, places, MPI_INT, &type);
  send_from(out, 1, type, 10);
  struct Particle {
    double position[3], unsent;
    int id, kind;
  };
  const int counts[] = {3, 2};
  const MPI_Datatype members[] = {MPI_DOUBLE, MPI_INT};
  MPI_Aint offsets[] = {offsetof(struct Particle, position), offsetof(struct Particle, id)};
  MPI_Type_create_struct(2, counts, offsets, members, &type);
  send_from(out, 3, type, 11);
  MPI_Get_address(out, &offsets[0]);
  MPI_Get_address(out + 10 + rank, &offsets[1]);
  MPI_Type_create_struct(2, counts, offsets, members, &type);
  send_from(MPI_BOTTOM, 1, type, 12);
#if MPI_VERSION >= 4
  const MPI_Count sizes[] = {5, 9}, part[] = {5, 2}, starts[] = {0, 1};
  MPI_Type_create_subarray_c(2, sizes, part, starts, MPI_ORDER_C, MPI_INT, &type);
#else
  MPI_Type_vector(5, 2, 9, MPI_INT, &type);
#endif
  send_from(out, 1, type, 13);
}

static void every_call(void) {
  MPI_Datatype column;
  MPI_Request request;
  MPI_Message message;
  MPI_Type_vector(100, 1, 30, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  MPI_Irecv(in, 1, column, rank, 20, WORLD, &request);
  MPI_Send(out, 1, column, rank, 20, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int tag = 21; tag <= 23; ++tag) {
    MPI_Request receive = MPI_REQUEST_NULL;
    MPI_Isend(out, 1, column, rank, tag, WORLD, &request);
    if (tag == 21) MPI_Recv(in, 1, column, rank, tag, WORLD, MPI_STATUS_IGNORE);
    if (tag != 21) MPI_Mprobe(rank, tag, WORLD, &message, MPI_STATUS_IGNORE);
    if (tag == 22) MPI_Mrecv(in, 1, column, &message, MPI_STATUS_IGNORE);
    if (tag == 23) MPI_Imrecv(in, 1, column, &message, &receive);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Sendrecv_replace(in, 1, column, rank, 24, rank, 24, WORLD, MPI_STATUS_IGNORE);
  MPI_Request persistent[2];
  MPI_Recv_init(in, 1, column, rank, 25, WORLD, &persistent[0]);
  MPI_Send_init(out, 1, column, rank, 25, WORLD, &persistent[1]);
  MPI_Startall(2, persistent);
  MPI_Waitall(2, persistent, MPI_STATUSES_IGNORE);
  for (int i = 0; i < 2; ++i) MPI_Request_free(&persistent[i]);
  MPI_Type_free(&column);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  find_place();
  regular_types();
  listed_types();
  every_call();
  return finish();
}
