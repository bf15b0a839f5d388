#include "adapters/mpi/mpi_team.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

namespace tracefold::mpi {
namespace {

constexpr std::size_t kLargestPiece = std::size_t{1} << 30U;
constexpr int kLastPiece = 0;
constexpr int kMorePieces = 1;

/// MPI's own waits spin, which starves the rank that has the work when ranks share cores.
template <class Poll>
void wait_politely(Poll poll) {
  constexpr int kEagerPolls = 1000;
  constexpr useconds_t kNap = 100;
  for (int polls = 0; !poll(); polls = std::min(polls + 1, kEagerPolls)) {
    if (polls < kEagerPolls) {
      sched_yield();
    } else {
      usleep(kNap);
    }
  }
}

bool is_complete(MPI_Request& request) {
  int done = 0;
  PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

void complete(MPI_Request request) {
  wait_politely([&request] { return is_complete(request); });
}

}  // namespace

MpiTeam::MpiTeam(MPI_Comm everybody, const std::function<void(int rank, int seconds)>& when_late) {
  PMPI_Comm_rank(everybody, &rank_);
  PMPI_Comm_size(everybody, &size_);
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Comm_idup(everybody, &comm_, &request);
  const auto start = std::chrono::steady_clock::now();
  int seconds = 0;
  wait_politely([&] {
    if (std::chrono::steady_clock::now() - start > std::chrono::seconds{seconds + 1})
      when_late(rank_, ++seconds);
    return is_complete(request);
  });
}

void MpiTeam::send(int to, ByteSpan message) {
  do {
    const ByteSpan piece = message.first(std::min(message.size(), kLargestPiece));
    message = message.subspan(piece.size());
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Isend(piece.data(), static_cast<int>(piece.size()), MPI_BYTE, to,
               message.empty() ? kLastPiece : kMorePieces, comm_, &request);
    complete(request);
  } while (!message.empty());
}

Bytes MpiTeam::receive(int from) {
  Bytes message;
  MPI_Status status;
  do {
    wait_politely([&] {
      int found = 0;
      PMPI_Iprobe(from, MPI_ANY_TAG, comm_, &found, &status);
      return found != 0;
    });
    int size = 0;
    PMPI_Get_count(&status, MPI_BYTE, &size);
    const std::size_t before = message.size();
    message.resize(before + static_cast<std::size_t>(size));
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Irecv(message.data() + before, size, MPI_BYTE, from, status.MPI_TAG, comm_, &request);
    complete(request);
  } while (status.MPI_TAG == kMorePieces);
  return message;
}

}  // namespace tracefold::mpi
