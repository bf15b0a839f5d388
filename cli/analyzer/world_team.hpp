#pragma once

#include <mpi.h>

#include <deque>

#include "model/team.hpp"
#include "model/team_transport.hpp"

namespace tracefold::cli {

/// MPI_COMM_WORLD, with a send that never waits.
class WorldTeam final : public Team {
 public:
  WorldTeam() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void send(int to, ByteSpan message) override {
    forget_sent();
    send_in_pieces(message, [&](ByteSpan piece, int tag) {
      Sending& sending = sendings_.emplace_back(Sending{{piece.begin(), piece.end()}});
      MPI_Isend(sending.bytes.data(), static_cast<int>(piece.size()), MPI_BYTE, to, tag, MPI_COMM_WORLD,
                &sending.request);
    });
  }

  Bytes receive(int from) override {
    Bytes message;
    MPI_Status status;
    do {
      wait_politely(kEagerPolls, [&] {
        int found = 0;
        MPI_Iprobe(from, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
        return found != 0;
      });
      int size = 0;
      MPI_Get_count(&status, MPI_BYTE, &size);
      const std::size_t before = message.size();
      message.resize(before + static_cast<std::size_t>(size));
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Irecv(message.data() + before, size, MPI_BYTE, from, status.MPI_TAG, MPI_COMM_WORLD, &request);
      wait_politely(kEagerPolls, [&request] { return has_ended(request); });
    } while (status.MPI_TAG == kMorePieces);
    return message;
  }

  void flush() {
    wait_politely(kEagerPolls, [this] { return forget_sent(); });
  }

 private:
  static constexpr int kEagerPolls = 5000;

  struct Sending {
    Bytes bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  static bool has_ended(MPI_Request& request) {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  }

  bool forget_sent() {
    while (!sendings_.empty() && has_ended(sendings_.front().request)) sendings_.pop_front();
    return sendings_.empty();
  }

  int rank_ = 0;
  int size_ = 1;
  std::deque<Sending> sendings_;
};

}  // namespace tracefold::cli
