// A collective takes as long as the quickest of the usual algorithms, plus what calibration found beyond
// that.
#pragma once

#include "replay/machine/machine.hpp"

namespace tracefold::predict {

struct CollectiveShape {
  Pattern pattern = Pattern::Barrier;
  std::int64_t ranks = 2;
  std::int64_t nodes = 2;
  std::int64_t partners = 1;  ///< The other ranks that one has a block for.
  double block = 0;           ///< In bytes.

  /// The bytes that the busiest rank has to move.
  [[nodiscard]] double volume() const;
  bool operator==(const CollectiveShape&) const = default;
};

constexpr bool has_block_for_each(Pattern pattern) { return pattern >= Pattern::Gather; }
/// Whether a rank also copies a block of its own, which is no part of the times below.
constexpr bool copies_own_block(Pattern pattern) {
  return has_block_for_each(pattern) && pattern != Pattern::ReduceScatter;
}

/// The slowest that it uses.
const Link& link_of(const Machine& machine, const CollectiveShape& shape);

/// Both run from when all ranks have entered to when the last leaves.
double time_of_messages(const Machine& machine, const CollectiveShape& shape);
double collective_time(const Machine& machine, const CollectiveShape& shape);

}  // namespace tracefold::predict
