#pragma once

#include "analysis/waits/script.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold::waits {

/// Turns what one thread does with teams, locks and other threads into syncs.
class SyncFinder {
 public:
  explicit SyncFinder(bool is_worker) : is_idle_{is_worker} {}

  void read(const Event& operation);
  /// For each stay in a region that waits without an operation, of which callees make several.
  void end_stay(Traits::Gate gate, bool is_first, bool is_last);

  /// Whether the thread is a worker that is in no team.
  [[nodiscard]] bool is_idle() const { return is_idle_; }
  [[nodiscard]] const std::vector<Sync>& syncs() const { return syncs_; }
  void clear() { syncs_.clear(); }

 private:
  struct Membership {
    std::uint64_t team = 0;
    std::uint64_t instance = 0;
    std::uint32_t size = 0;
    std::uint32_t barriers = 0;
    bool was_idle = false;
  };

  void begin_team(const Event& operation);
  void end_team();
  void acquire(const Event& operation);
  void add_for_thread(const Event& operation, Sync::Verb verb, Sync::Subject subject);

  bool is_idle_;
  std::vector<Membership> teams_;  ///< The innermost last.
  FlatMap<std::uint64_t, std::uint64_t> instances_;
  std::vector<Sync> syncs_;
};

}  // namespace tracefold::waits
