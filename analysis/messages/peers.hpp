#pragma once

#include <array>
#include <vector>

#include "model/definitions.hpp"

namespace tracefold {

/// Turns the ranks that operations name in their communicators into world ranks.
class Peers {
 public:
  explicit Peers(const Definitions& definitions)
      : definitions_{definitions}, lists_(definitions.communicators.size()) {}

  /// Whom `rank` means by `peer`. kNone if that is no rank, or none of the communicator's.
  std::uint32_t find(std::uint32_t rank, std::int64_t comm, std::int64_t peer) {
    if (comm < 0 || peer < 0) return kNone;
    if (comm == known_comm_ && peer < known_run_.count)
      return static_cast<std::uint32_t>(known_run_.first + peer * known_run_.stride);
    return look_up(rank, comm, peer);
  }

  /// The same, but throws if the communicator has no such rank.
  std::uint32_t at(std::uint32_t rank, std::int64_t comm, std::int64_t peer) {
    const std::uint32_t other = find(rank, comm, peer);
    if (other >= ranks_ && comm >= 0 && peer >= 0) fail();
    return other;
  }

 private:
  std::uint32_t look_up(std::uint32_t rank, std::int64_t comm, std::int64_t peer);
  [[noreturn]] static void fail();

  const Definitions& definitions_;
  std::size_t ranks_ = definitions_.processes.size();
  std::vector<std::array<std::vector<int>, 2>> lists_;  ///< Only of irregular groups.
  std::int64_t known_comm_ = -1;
  RankList::Run known_run_;
};

}  // namespace tracefold
