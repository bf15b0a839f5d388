#pragma once

#include "analysis/waits/letters.hpp"
#include "analysis/waits/tally.hpp"

namespace tracefold::waits {

/// What one call had to wait for from the other threads of its rank.
struct ThreadNeeds {
  Bound partners;
  Bound tasks;  ///< Counts where it is later still.
  WaitKind kind = WaitKind::ForTasks;
  bool forks = false;
  bool follows = false;           ///< The thread had nothing to do until `partners`, so it did not wait.
  bool waits_throughout = false;  ///< Whatever the bounds say.
};

/// Pairs the syncs of one rank. Its calls come in the order of time, so what one waits for is there by its
/// end.
class SyncBoard {
 public:
  void enter(std::span<const Sync> syncs, const Entry& entry);
  ThreadNeeds leave(std::span<const Sync> syncs);

 private:
  struct Barrier {
    Bound arrivals;
    std::uint32_t arrived = 0;
    std::uint32_t departed = 0;
  };

  void take_offer(const Sync& sync, Bound& bound);
  void take_lock(const Sync& sync, ThreadNeeds& needs);
  void stay_in_barrier(const Sync& sync, ThreadNeeds& needs);

  FlatMap<WideKey, Entry> offers_;  ///< The latest of each subject.
  FlatMap<WideKey, Barrier> barriers_;
};

}  // namespace tracefold::waits
