#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "model/event.hpp"

namespace tracefold {

/// What a reader has to know about the events that it jumped over.
struct Prefix {
  struct Call {
    RegionId region = 0;
    SiteId site = kUnknownSite;
    bool operator==(const Call&) const = default;
  };
  /// Sends and collectives count when they start, and receives when they complete.
  enum class Role : std::uint8_t { Send, Receive, Collective };
  /// With the communicator and the peer's rank in it. A collective's peer is 0.
  using Channel = std::tuple<Role, std::int64_t, std::int64_t>;

  std::vector<Call> open_calls;  ///< The program first.
  std::map<Channel, std::uint64_t> operations;

  /// Only an operation can be added several times at once.
  void add(const Event& event, std::uint64_t times = 1);
  bool operator==(const Prefix&) const = default;
};

}  // namespace tracefold
