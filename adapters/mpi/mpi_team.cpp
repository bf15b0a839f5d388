#include "adapters/mpi/mpi_team.hpp"

#include <chrono>

#include "model/team_transport.hpp"

namespace tracefold::mpi {
namespace {

constexpr int kEagerPolls = 1000;

bool is_complete(MPI_Request& request) {
  int done = 0;
  PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

void complete(MPI_Request request) {
  wait_politely(kEagerPolls, [&request] { return is_complete(request); });
}

}  // namespace

MpiTeam::MpiTeam(MPI_Comm everybody, const std::function<void(int rank, int seconds)>& when_late) {
  PMPI_Comm_rank(everybody, &rank_);
  PMPI_Comm_size(everybody, &size_);
  MPI_Request request = MPI_REQUEST_NULL;
  PMPI_Comm_idup(everybody, &comm_, &request);
  const auto start = std::chrono::steady_clock::now();
  int seconds = 0;
  wait_politely(kEagerPolls, [&] {
    if (std::chrono::steady_clock::now() - start > std::chrono::seconds{seconds + 1})
      when_late(rank_, ++seconds);
    return is_complete(request);
  });
}

void MpiTeam::send(int to, ByteSpan message) {
  send_in_pieces(message, [&](ByteSpan piece, int tag) {
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Isend(piece.data(), static_cast<int>(piece.size()), MPI_BYTE, to, tag, comm_, &request);
    complete(request);
  });
}

Bytes MpiTeam::receive(int from) {
  Bytes message;
  MPI_Status status;
  do {
    wait_politely(kEagerPolls, [&] {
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
