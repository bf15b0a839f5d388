// Works out what OTF2's records of threads hold beyond the events: who is in each team, in which order a lock
// was taken, and the names of tasks that have none.
#pragma once

#include <map>
#include <vector>

#include "model/stream.hpp"
#include "model/team.hpp"
#include "model/thread_operations.hpp"

namespace tracefold::otf2 {

/// Numbers the parallel regions of each team, as one thread meets them.
class RegionCounts {
 public:
  std::int64_t next(const op::TeamBegin& begin) {
    std::int64_t& count = counts_[begin.team];
    return count = wrapping_add(wrapping_add(count, 1), begin.missed);
  }

 private:
  std::map<std::int64_t, std::int64_t> counts_;
};

template <class Operation>
std::uint64_t lock_key(const Operation& operation) {
  return static_cast<std::uint64_t>(operation.lock) << 1U |
         (operation.kind == op::LockKind::OpenMp ? 0U : 1U);
}

class ThreadSurvey {
 public:
  struct TeamFacts {
    /// By the first parallel region that has these members: an index into its process's lineups.
    std::map<std::int64_t, std::uint32_t> lineups;
    /// By the count of unnamed tasks before them: the index of the thread that created the next ones.
    std::map<std::uint64_t, std::int64_t> creators;
  };

  struct ProcessFacts {
    std::map<std::int64_t, TeamFacts> teams;
    std::uint32_t first_lineup = 0;  ///< Among the run's.
    std::uint32_t contingent = 0;    ///< The lineup of its POSIX threads.
    std::vector<Origin::Team> lineups;
  };

  struct LocationFacts {
    Bytes orders;  ///< For each lock that it took, the difference from the order before.
    std::map<std::int64_t, std::uint64_t> first_tasks;  ///< By team: the unnamed tasks that others began.
  };

  static bool is_needed(const Definitions& definitions);

  /// Collective. Reads the events only if it is needed.
  ThreadSurvey(Team& team, const Definitions& definitions, const EventFeed& feed);

  /// Null for a process or location without facts.
  [[nodiscard]] const ProcessFacts* process(std::uint32_t rank) const;
  [[nodiscard]] const LocationFacts* location(std::uint32_t index) const;
  /// On rank 0: those of the whole run, each of which becomes a communicator.
  [[nodiscard]] const std::vector<Origin::Team>& lineups() const { return lineups_; }

 private:
  void survey_process(std::uint32_t rank, std::span<const std::uint32_t> locations, const EventFeed& feed);
  void share_lineups(Team& team);

  std::map<std::uint32_t, ProcessFacts> processes_;
  std::map<std::uint32_t, LocationFacts> locations_;
  std::vector<Origin::Team> lineups_;
};

}  // namespace tracefold::otf2
