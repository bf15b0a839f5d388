/* What MPI 4 has added. On 2 ranks. */
#include "mpi_cases.h"

#define OTHER (1 - rank)

static void large_counts(void) {
  char data[12] = {0}, all[12];
  const MPI_Count counts[2] = {3, 5};
  const MPI_Aint offsets[2] = {0, 3};
  if (rank == 0) MPI_Send_c(data, 12, MPI_BYTE, 1, 1, WORLD);
  if (rank == 1) MPI_Recv_c(data, 1LL << 33, MPI_BYTE, 0, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Allgatherv_c(data, counts[rank], MPI_BYTE, all, counts, offsets, MPI_BYTE, WORLD);
}

static void partitions(void) {
  int data[4][5] = {{0}}, last = 3, arrived = 0;
  MPI_Request request;
  if (rank == 0) MPI_Psend_init(data, 4, 5, MPI_INT, 1, 8, WORLD, MPI_INFO_NULL, &request);
  if (rank == 1) MPI_Precv_init(data, 2, 10, MPI_INT, 0, 8, WORLD, MPI_INFO_NULL, &request);
  for (int round = 1; round <= 3; ++round) {
    MPI_Start(&request);
    if (rank == 0) {
      data[3][4] = round;
      MPI_Pready(0, request);
      MPI_Pready_range(1, 2, request);
      MPI_Pready_list(1, &last, request);
    }
    for (arrived = rank == 0; !arrived;) MPI_Parrived(request, 1, &arrived);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(data[3][4] == round);
  }
  MPI_Request_free(&request);
}

/* The ordinary message overtakes the partitioned ones, which are started in another order than they were
 * made. */
static void partitions_beside_a_message(void) {
  int small[2] = {0}, large[50] = {0}, plain[9] = {0}, arrived = 0;
  MPI_Request requests[2];
  if (rank == 0) {
    MPI_Psend_init(small, 2, 1, MPI_INT, 1, 8, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Psend_init(large, 1, 50, MPI_INT, 1, 8, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Barrier(WORLD);
    MPI_Start(&requests[1]);
    MPI_Start(&requests[0]);
    MPI_Send(plain, 9, MPI_INT, 1, 8, WORLD);
    MPI_Pready_range(0, 1, requests[0]);
    MPI_Pready(0, requests[1]);
  } else {
    MPI_Precv_init(small, 1, 2, MPI_INT, 0, 8, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(large, 5, 10, MPI_INT, 0, 8, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Parrived(requests[1], 4, &arrived);
    CHECK(!arrived);
    MPI_Barrier(WORLD);
    MPI_Recv(plain, 9, MPI_INT, 0, 8, WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < 2; ++i) MPI_Request_free(&requests[i]);
}

static void new_communicators(void) {
  const int other = OTHER;
  MPI_Comm made[3];
  MPI_Group world, own, others;
  MPI_Request request;
  MPI_Comm_group(WORLD, &world);
  MPI_Group_incl(world, 1, &rank, &own);
  MPI_Group_incl(world, 1, &other, &others);
  MPI_Comm_idup_with_info(WORLD, MPI_INFO_NULL, &made[0], &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_create_from_group(world, "both", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made[1]);
  MPI_Intercomm_create_from_groups(own, 0, others, 0, "across", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
                                   &made[2]);
  for (int i = 0; i < 3; ++i) {
    MPI_Barrier(made[i]);
    MPI_Comm_free(&made[i]);
  }
}

static void what_older_libraries_lack(void) {
  partitions();
  partitions_beside_a_message();
  new_communicators();
}

static void exchanges(void) {
  int in[2] = {-1, -1};
  MPI_Request request;
  MPI_Isendrecv(&rank, 1, MPI_INT, OTHER, 1, in, 1, MPI_INT, OTHER, 1, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Isendrecv_replace(in, 2, MPI_INT, OTHER, 2, OTHER, 2, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(in[0] == rank);
}

static void exchange_in_a_session(const char* process_set) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  int own = 0, size = 0, in = -1;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, process_set, &group);
  MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Comm_rank(comm, &own);
  MPI_Comm_size(comm, &size);
  MPI_Sendrecv(&own, 1, MPI_INT, size - 1 - own, 9, &in, 1, MPI_INT, size - 1 - own, 9, comm,
               MPI_STATUS_IGNORE);
  CHECK(in == size - 1 - own);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  MPI_Session_finalize(&session);
}

static void session_beside_the_world(void) { exchange_in_a_session("mpi://WORLD"); }

int main(int argc, char** argv) {
  if (strncmp(argv[1], "mpi://", 6) == 0) {
    exchange_in_a_session(argv[1]);
    return 0;
  }
  MPI_Init(&argc, &argv);
  find_place();
  CASE(large_counts);
  CASE(partitions);
  CASE(what_older_libraries_lack);
  CASE(exchanges);
  CASE(session_beside_the_world);
  return finish();
}
