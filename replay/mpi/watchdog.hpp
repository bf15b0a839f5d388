#pragma once

#include <mpi.h>

#include <condition_variable>
#include <thread>

#include "replay/mpi/backstage.hpp"

namespace tracefold::replay {

/// Notices when all replayed threads on a host wait and none gets on. It then tries to free their sends, and
/// in the end says where they stand and stops the job with status 2.
class Watchdog {
 public:
  /// Collective.
  Watchdog(Backstage& backstage, std::vector<const Pulse*> pulses);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// Collective: returns when all ranks have finished.
  void close();

 private:
  void watch();
  void stop();
  /// In ticks, for which every rank on the host has stood still.
  std::int64_t look();
  void rescue(std::int64_t still);
  void give_up(std::int64_t still);
  [[nodiscard]] std::string describe(const RecordedCall& call) const;

  Backstage& backstage_;
  std::vector<const Pulse*> pulses_;
  MPI_Comm host_ = MPI_COMM_NULL;
  MPI_Win window_ = MPI_WIN_NULL;
  /// Shared on the host: what has been said, and then each rank's ticks since it last got on.
  std::span<std::int64_t> board_;
  std::array<std::int64_t, 2> own_board_{};
  std::size_t own_place_ = 1;
  std::int64_t limit_ = 0;
  std::uint64_t beats_ = 0;
  bool has_rescued_ = false;
  std::mutex mutex_;
  std::condition_variable stopped_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace tracefold::replay
