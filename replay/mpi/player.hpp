#pragma once

#include "replay/mpi/stage.hpp"
#include "replay/verdict.hpp"

namespace tracefold::replay {

/// Replays one thread.
class Player {
 public:
  Player(const tfold::Reader& file, std::uint32_t location, Stage& stage);

  /// Whether calls of this region are made. Any other is waited out for its recorded time.
  [[nodiscard]] bool makes(RegionId region) const { return static_cast<bool>(by_region_[region]); }

  /// From the end of MPI_Init to the start of MPI_Finalize. A thread that began later waits that long first.
  void play();
  /// The calls that callbacks made inside MPI_Finalize.
  void play_rest();

  [[nodiscard]] const ThreadTimes& times() const { return times_; }

 private:
  void make();

  Stage& stage_;
  CallReader calls_;
  RecordedCall call_;
  bool has_call_ = false;
  std::vector<Handler> by_region_;
  ThreadTimes times_;
};

}  // namespace tracefold::replay
