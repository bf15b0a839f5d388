#pragma once

#include "replay/mpi/stage.hpp"
#include "replay/schedule.hpp"

namespace tracefold::replay {

/// Replays one thread.
class Player {
 public:
  /// Collective for the threads that started MPI.
  Player(const tfold::Reader& file, const Plan::Thread& thread, Stage& stage);

  /// Whether calls of this region are made. Any other is waited out for its recorded time.
  [[nodiscard]] bool makes(RegionId region) const { return static_cast<bool>(by_region_[region]); }

  /// From the end of MPI_Init to the start of MPI_Finalize. A thread that began later waits that long first.
  void play();
  /// For the thread that started MPI, once all others have finished: stops the clock, and makes the calls
  /// that callbacks made inside MPI_Finalize.
  void end();

  [[nodiscard]] const ThreadTimes& times() const { return times_; }

 private:
  void perform(const Schedule::Entry& entry);
  void use_spare_time(const RecordedCall& call);
  std::uint64_t polls_to_skim(const Gap& gap);
  bool make_at_once(const RecordedCall& call, std::uint64_t times);
  bool make(const RecordedCall& call);

  Stage& stage_;
  bool started_mpi_;
  Schedule schedule_;
  const Schedule::Entry* entry_ = nullptr;
  std::vector<Handler> by_region_;
  double time_of_a_poll_;
  double time_for_polls_ = 0;
  ThreadTimes times_;
};

}  // namespace tracefold::replay
