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
  /// Collective. Reads the events only if the run has an intercommunicator.
  HiddenRoots(Team& team, const Definitions& definitions, const EventFeed& feed);

  /// The root, among the joined members, of the `ordinal`th rooted collective on `comm`; or kNullPeer.
  [[nodiscard]] std::int64_t find(std::int64_t comm, std::uint64_t ordinal) const;

 private:
  std::map<std::pair<std::int64_t, std::uint64_t>, std::int64_t> roots_;
};

}  // namespace tracefold::otf2
