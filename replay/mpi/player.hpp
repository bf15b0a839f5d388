#pragma once

#include "replay/mpi/stage.hpp"
#include "replay/verdict.hpp"

namespace tracefold::replay {

/// Replays one rank.
class Player {
 public:
  /// Collective.
  Player(const tfold::Reader& file, const Plan& plan, int rank);

  /// Whether calls of this region are made. Any other is waited out for its recorded time.
  [[nodiscard]] bool makes(RegionId region) const { return static_cast<bool>(by_region_[region]); }

  /// Collective.
  RankTimes play();

 private:
  void make(const RecordedCall& call, std::int64_t entered);
  void refresh_outgoing(const RecordedCall& call, double spare_time);

  double compute_factor_;
  CallReader calls_;
  Stage stage_;
  std::vector<Handler> by_region_;
};

}  // namespace tracefold::replay
