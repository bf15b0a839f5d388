#pragma once

#include <algorithm>
#include <vector>

#include "model/event.hpp"

namespace tracefold {

/// The part of a run that is exported. Times are on rank 0's clock, and both ends belong to it.
struct Selection {
  std::vector<bool> ranks;  ///< Empty for all.
  Nanoseconds from = 0;
  Nanoseconds to = UINT64_MAX;

  [[nodiscard]] bool has_rank(std::uint32_t rank) const { return ranks.empty() || ranks[rank]; }
  [[nodiscard]] bool has_time(Nanoseconds time) const { return time >= from && time <= to; }
  [[nodiscard]] bool cuts_time() const { return from != 0 || to != UINT64_MAX; }
  [[nodiscard]] bool is_excerpt() const { return cuts_time() || std::ranges::count(ranks, false) > 0; }
};

}  // namespace tracefold
