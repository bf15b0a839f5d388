#pragma once

#include <map>
#include <vector>

#include "model/stream.hpp"
#include "model/team.hpp"

namespace tracefold::otf2 {

/// In a collective on an intercommunicator, the root's neighbours in its group are not told who it is.
/// Once both groups are one communicator, a reader needs the same root from every member.
class HiddenRoots {
 public:
  static bool may_occur(const Definitions& definitions);

  /// Collective. Reads the events only if they may occur.
  HiddenRoots(Team& team, const Definitions& definitions, const EventFeed& feed);

  /// The root, among the joined members, of the `ordinal`th rooted collective on `comm`; or kNullPeer.
  [[nodiscard]] std::int64_t find(std::int64_t comm, std::uint64_t ordinal) const;

 private:
  struct Streak {
    std::uint64_t first = 0;
    std::int64_t root = 0;
  };
  /// By communicator and the streak's last ordinal.
  std::map<std::pair<std::int64_t, std::uint64_t>, Streak> roots_;
};

}  // namespace tracefold::otf2
