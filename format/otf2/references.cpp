#include "format/otf2/references.hpp"

#include <map>

namespace tracefold::otf2 {

References::References(const Definitions& definitions) {
  using Kind = Communicator::Kind;
  std::array<std::uint32_t, Communicator::kKinds> counts{};
  std::uint32_t last_group = 0;  // That of all locations.
  std::map<RankList, std::uint32_t> groups;
  std::map<std::string_view, std::uint32_t> paths;
  const auto shared_group = [&](const RankList& members) {
    std::uint32_t& shared = groups[members];
    if (shared == 0) shared = ++last_group;
    return shared;
  };
  for (const Communicator& communicator : definitions.communicators) {
    Entry& entry = entries_.emplace_back();
    entry.own = counts[static_cast<std::size_t>(communicator.kind)]++;
    if (communicator.kind == Kind::Plain) {
      entry.group = shared_group(definitions.origin ? communicator.members : joined_members(communicator));
      if (definitions.origin && communicator.is_inter())
        entry.other_group = shared_group(communicator.other_members);
    } else if (communicator.kind == Kind::Group) {
      entry.group = ++last_group;
    } else if (communicator.kind == Kind::File) {
      entry.path =
          paths.try_emplace(communicator.name, static_cast<std::uint32_t>(paths.size())).first->second;
    }
  }
  first_team_ = counts[static_cast<std::size_t>(Kind::Plain)];
}

RankList joined_members(const Communicator& communicator) {
  RankList members = communicator.members;
  for (const RankList::Run& run : communicator.other_members.runs()) members.append(run);
  return members;
}

std::int64_t joined_rank(const Communicator& communicator, std::int64_t world_rank, std::int64_t peer) {
  if (!communicator.is_inter() || peer == op::kAnyPeer || peer == op::kNullPeer) return peer;
  const bool in_first = communicator.members.contains(world_rank);
  if (peer == op::kRootPeer)
    return membership_in(communicator, world_rank).rank + (in_first ? 0 : communicator.members.size());
  return peer + (in_first ? communicator.members.size() : 0);
}

}  // namespace tracefold::otf2
