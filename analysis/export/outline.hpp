// The first pass of an export that has to know which events of different locations belong together.
#pragma once

#include <array>
#include <map>

#include "analysis/export/milestones.hpp"
#include "analysis/export/passage.hpp"
#include "analysis/export/selection.hpp"

namespace tracefold {

/// A communicator, and the world ranks of a sender and a receiver.
using LaneId = std::array<std::uint32_t, 3>;

/// How much of the run is read.
struct Reach {
  Nanoseconds jump_to = 0;
  Nanoseconds stop_at = UINT64_MAX;
  bool moves_back = false;  ///< Whether ranks that land ahead of their partners are moved back.
  /// By location. One that is held back gets less far than its drawn times say.
  std::uint64_t most_events = UINT64_MAX;
};

struct Outline {
  struct Passage {
    Nanoseconds jump_to = 0;
    Nanoseconds lag = 0;  ///< How far it was moved back.
    std::uint64_t events = 0;
    MilestoneRange milestones;
    bool starts_late = false;  ///< Whether the location has events before it.
    bool ends_early = false;
    bool ends_by_count = false;  ///< Before its own time got to `stop_at`.
    bool communicates = false;
  };

  /// After a jump, the two ends of a lane stand at different messages. Both pair from number `first_paired`.
  struct Lane {
    std::uint64_t sends_before = 0, receives_before = 0, first_paired = 0;
  };

  /// The collectives on one communicator. Those from `first_whole` to before `end_whole` have all members.
  struct Series {
    std::uint32_t members = 0;  ///< In the selection.
    bool is_partial = false;
    std::map<std::uint32_t, std::uint64_t> before;  ///< By rank: how many were jumped over.
    std::map<std::uint32_t, std::uint64_t> seen;
    std::uint64_t first_whole = 0, end_whole = 0;

    /// The number of the first collective that the rank does not join in its passage.
    [[nodiscard]] std::uint64_t end_of(std::uint32_t rank) const {
      return (before.contains(rank) ? before.at(rank) : 0) + (seen.contains(rank) ? seen.at(rank) : 0);
    }
  };

  MilestoneFile milestones;
  Reach reach;
  std::vector<Passage> passages;  ///< By location.
  std::map<LaneId, Lane> lanes;   ///< Empty without a jump.
  std::map<CommId, Series> series;
  /// False if what was jumped over cannot be counted: nonblocking collectives in an imported trace.
  bool is_countable = true;
};

/// Reads the selected ranks from about `jump_to` until past `stop_at`. The milestones go into `scratch`.
Outline outline_of(const OpenTrace& trace, const Selection& selection, const Reach& reach,
                   const std::filesystem::path& scratch);

/// About how many the selected ranks have between two times, going by the share of the run's time.
std::uint64_t events_to_read(const Definitions& definitions, const Selection& selection, Nanoseconds from,
                             Nanoseconds to);

}  // namespace tracefold
