// How many bytes the visits in a profile would take in a trace.
#pragma once

#include <vector>

#include "analysis/score/visits.hpp"

namespace tracefold {

struct Sizes {
  double otf2 = 0;
  double folded = 0;  ///< With exact timestamps.
};

struct SizeEstimate {
  std::vector<Sizes> by_region;
  Sizes total;  ///< With the definitions.
  std::uint32_t largest_rank = 0;
  double largest_rank_otf2 = 0;  ///< Its events alone.
};

/// `excluded` has an entry for each region.
SizeEstimate estimate_sizes(const RunVisits& run, const std::vector<bool>& excluded);

}  // namespace tracefold
