/* A PMPI tool that prints where the buffers with tag 1 are, how many of their pages are not in memory yet,
   and the most memory that the process has had. */
#include <mpi.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "check.h"

static void watch(const void* buffer, int bytes, int tag) {
  static unsigned char is_resident[1024];
  if (tag != 1) return;
  const uintptr_t page = (uintptr_t)getpagesize(), start = (uintptr_t)buffer / page * page;
  const uintptr_t length = (uintptr_t)buffer + (uintptr_t)bytes - start;
  CHECK(length <= sizeof is_resident * page && mincore((void*)start, length, is_resident) == 0);
  int missing = 0;
  for (uintptr_t i = 0; i * page < length; ++i) missing += !(is_resident[i] & 1);
  printf("buffer %ju %d\n", (uintmax_t)(uintptr_t)buffer, missing);
}

int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  watch(buffer, count, tag);
  return PMPI_Isend(buffer, count, type, peer, tag, comm, request);
}

int MPI_Irecv(void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  watch(buffer, count, tag);
  return PMPI_Irecv(buffer, count, type, peer, tag, comm, request);
}

int MPI_Finalize(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("mebibytes %ld\n", usage.ru_maxrss / 1024);
  return PMPI_Finalize();
}
