#include "replay/mpi/unbuffered_sends.hpp"

#include <vector>

namespace tracefold::replay {
namespace {

/// Tries whether each rank's send to the one `distance` further on ends before its receive is posted.
bool is_buffered(std::int64_t bytes, int distance, MPI_Comm world) {
  constexpr int kRounds = 3;
  constexpr int kPollsPerRound = 50;
  int rank = 0;
  int ranks = 1;
  PMPI_Comm_rank(world, &rank);
  PMPI_Comm_size(world, &ranks);
  const std::vector<char> out(static_cast<std::size_t>(bytes));
  std::vector<char> in(out.size());
  const auto count = static_cast<int>(bytes);
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Isend(out.data(), count, MPI_BYTE, (rank + distance) % ranks, 0, world, &request);
  int have_all_ended = 0;
  // A send may need the other side to have been in the library.
  for (int round = 0; round < kRounds && have_all_ended == 0; ++round) {
    int has_ended = 0;
    for (int poll = 0; poll < kPollsPerRound && has_ended == 0; ++poll)
      PMPI_Test(&request, &has_ended, MPI_STATUS_IGNORE);
    PMPI_Allreduce(&has_ended, &have_all_ended, 1, MPI_INT, MPI_MIN, world);
  }
  PMPI_Recv(in.data(), count, MPI_BYTE, (rank + ranks - distance) % ranks, 0, world, MPI_STATUS_IGNORE);
  PMPI_Wait(&request, MPI_STATUS_IGNORE);
  return have_all_ended != 0;
}

/// `wanted` if that much is buffered, else a smaller size that is, or -1.
std::int64_t buffered_size(std::int64_t wanted, int distance, MPI_Comm world) {
  constexpr std::int64_t kBeyondAnyLibrary = 16 << 20;
  constexpr std::int64_t kStep = 4;
  std::int64_t bytes = std::min(wanted, kBeyondAnyLibrary);
  while (bytes >= 0 && !is_buffered(bytes, distance, world)) bytes = bytes > 0 ? bytes / kStep : -1;
  return bytes;
}

}  // namespace

UnbufferedSends::UnbufferedSends(SendSizes needed, MPI_Comm world) : needed_{needed} {
  PMPI_Bcast(&needed_, sizeof needed_, MPI_BYTE, 0, world);
  buffered_ = {buffered_size(needed_.to_others, 1, world), buffered_size(needed_.to_itself, 0, world)};
}

}  // namespace tracefold::replay
