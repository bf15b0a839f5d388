#pragma once

#include <mpi.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "model/team.hpp"

namespace tracefold::cli {

/// MPI_COMM_WORLD, with a send that never waits. MPI's own waits spin, which starves the process that has the
/// work when they share cores, so these give way.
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
    do {
      const ByteSpan piece = message.first(std::min(message.size(), kLargestPiece));
      message = message.subspan(piece.size());
      Sending& sending = sendings_.emplace_back(Sending{{piece.begin(), piece.end()}});
      MPI_Isend(sending.bytes.data(), static_cast<int>(piece.size()), MPI_BYTE, to,
                message.empty() ? kLastPiece : kMorePieces, MPI_COMM_WORLD, &sending.request);
    } while (!message.empty());
  }

  Bytes receive(int from) override {
    Bytes message;
    MPI_Status status;
    do {
      give_way_until([&] {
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
      give_way_until([&request] { return has_ended(request); });
    } while (status.MPI_TAG == kMorePieces);
    return message;
  }

  void flush() {
    give_way_until([this] { return forget_sent(); });
  }

 private:
  static constexpr std::size_t kLargestPiece = std::size_t{1} << 30U;
  static constexpr int kLastPiece = 0;
  static constexpr int kMorePieces = 1;

  struct Sending {
    Bytes bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  template <class Poll>
  static void give_way_until(Poll poll) {
    constexpr int kPollsBeforeNapping = 5000;
    constexpr useconds_t kNap = 100;
    for (int polls = 0; !poll(); polls = std::min(polls + 1, kPollsBeforeNapping))
      polls < kPollsBeforeNapping ? sched_yield() : usleep(kNap);
  }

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
