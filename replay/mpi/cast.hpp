#pragma once

#include <deque>
#include <future>
#include <thread>

#include "replay/mpi/player.hpp"

namespace tracefold::replay {

/// The replayed threads of a process. The calling thread plays the one that started MPI.
class Cast {
 public:
  explicit Cast(Backstage& backstage);
  Cast(const Cast&) = delete;
  Cast& operator=(const Cast&) = delete;
  ~Cast();

  // In this order. Only add_lead() is collective.
  void build_stages();
  void add_lead();
  /// They sleep until play().
  void add_others();
  /// Returns when all have finished.
  void play();
  void close();

  Stage& lead_stage() { return stages_.front(); }
  [[nodiscard]] bool makes(RegionId region) const { return players_.front().makes(region); }
  [[nodiscard]] std::vector<const Pulse*> pulses() const;
  [[nodiscard]] std::vector<ThreadTimes> times() const;

 private:
  void release(bool plays);

  Backstage& backstage_;
  std::deque<Stage> stages_;
  std::deque<Player> players_;
  std::vector<std::thread> threads_;
  std::promise<bool> start_;
  bool is_released_ = false;
};

/// For a fault in mid-replay, when other ranks may be waiting for this one.
void abort_replay(const Options& options, const std::exception& error);

}  // namespace tracefold::replay
