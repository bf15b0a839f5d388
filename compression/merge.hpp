#pragma once

#include "compression/folded_trace.hpp"

namespace tracefold {

/// Adds the locations of `other` to `trace`. Both use the same definitions, and neither is sealed.
void merge(FoldedTrace& trace, FoldedTrace other);

/// Ends merging: keeps one form of each peer field, and drops the largest set of each list of variants.
void seal(FoldedTrace& trace);

}  // namespace tracefold
