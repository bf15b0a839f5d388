// For an adapter that leaves out some of a region's visits by itself.
#pragma once

#include "runtime/record.hpp"

namespace tracefold {

/// As the site of a DescribedEnter, it is no visit: it has the results name the region among the muted ones.
inline constexpr Word kMutedFromHere = 1;

}  // namespace tracefold
