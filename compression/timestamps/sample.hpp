#pragma once

#include <cstddef>

#include "model/support/flat_map.hpp"

namespace tracefold::timestamps {

/// Visits at most `most` of the indices below `count`: one from each stretch of them, at a place that
/// wanders so as not to fall in step with a loop.
void for_spread_sample(std::size_t count, std::size_t most, auto visit) {
  const std::size_t stretch = (count + most - 1) / most;
  for (std::size_t start = 0; start < count && stretch <= count - start; start += stretch) {
    visit(start + (stretch == 1 ? 0 : (mix_hash(0, start) >> 32U) % stretch));
  }
}

}  // namespace tracefold::timestamps
