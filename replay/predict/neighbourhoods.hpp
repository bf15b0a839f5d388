#pragma once

#include <map>

#include "replay/call_reader.hpp"

namespace tracefold::predict {

/// One rank's neighbours in the topologies of its communicators.
class Neighbourhoods {
 public:
  /// Ranks in the communicator, or op::kNullPeer.
  struct Neighbours {
    std::vector<std::int64_t> in;
    std::vector<std::int64_t> out;
  };

  Neighbourhoods(const Definitions& definitions, std::uint32_t rank)
      : definitions_{definitions}, rank_{rank} {}

  /// A graph is recorded in the arguments of the call that makes it.
  void note(const op::CommCreate& creation, const RecordedCall& call);
  void forget(std::int64_t comm) { known_.erase(comm); }
  /// Null if the recording does not have them.
  const Neighbours* find(std::int64_t comm);

 private:
  const Definitions& definitions_;
  std::uint32_t rank_;
  std::map<std::int64_t, Neighbours> known_;
};

}  // namespace tracefold::predict
