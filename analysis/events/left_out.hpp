// An excerpt keeps the ranks that it leaves out, with nothing in them. They count in no mean or extreme.
#pragma once

#include <vector>

#include "model/definitions.hpp"

namespace tracefold {

inline bool is_left_out(const Definitions& definitions, const Location& location) {
  return location.events <= 2 && definitions.run.warns_that(kExcerptWarning);
}

/// Ascending. All ranks, if nothing at all happens in the excerpt.
inline std::vector<std::uint32_t> ranks_shown(const Definitions& definitions) {
  std::vector<bool> is_shown(definitions.processes.size());
  bool is_any_shown = false;
  for (const Location& location : definitions.locations) {
    if (!is_left_out(definitions, location)) is_shown[location.rank] = is_any_shown = true;
  }
  std::vector<std::uint32_t> ranks;
  for (std::uint32_t rank = 0; rank < is_shown.size(); ++rank) {
    if (is_shown[rank] || !is_any_shown) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace tracefold
