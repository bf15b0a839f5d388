#pragma once

#include <mpi.h>

#include "model/team.hpp"

namespace tracefold::mpi {

/// All ranks, on a communicator of Tracefold's own. Both making and closing one are collective.
class MpiTeam final : public Team {
 public:
  /// `when_late` runs once for each second that the other ranks take to do the same.
  MpiTeam(MPI_Comm everybody, const std::function<void(int rank, int seconds)>& when_late);
  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  void close() { PMPI_Comm_free(&comm_); }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  void send(int to, ByteSpan message) override;
  Bytes receive(int from) override;

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace tracefold::mpi
