#pragma once

#include <vector>

#include "format/otf2/library.hpp"

namespace tracefold::otf2 {

/// The model has one list for communicators, windows, files and groups, and OTF2 numbers each kind apart.
/// Every rank works the numbers out alone. Each kind's first occur in rising order.
class References {
 public:
  struct Entry {
    std::uint32_t own = 0;          ///< Of the communicator, window or file handle.
    std::uint32_t group = 0;        ///< For a communicator and a group.
    std::uint32_t other_group = 0;  ///< For an imported intercommunicator.
    std::uint32_t path = 0;         ///< For a file.
  };

  explicit References(const Definitions& definitions);

  const Entry& operator[](std::int64_t id) const { return entries_.at(static_cast<std::size_t>(id)); }
  /// Those of an imported archive's teams follow the communicators.
  [[nodiscard]] OTF2_CommRef team(std::uint64_t index) const {
    return first_team_ + static_cast<OTF2_CommRef>(index);
  }

 private:
  OTF2_CommRef first_team_ = 0;
  std::vector<Entry> entries_;
};

/// An intercommunicator is written as an ordinary one over both groups, since neither Scalasca 2.6 nor
/// the Python reader of OTF2 3.0 can load its own kind of definition. An imported one stays as it was.
RankList joined_members(const Communicator& communicator);

/// The number that `world_rank` has for `peer` in the joined members.
std::int64_t joined_rank(const Communicator& communicator, std::int64_t world_rank, std::int64_t peer);

}  // namespace tracefold::otf2
