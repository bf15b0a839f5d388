#pragma once

#include <span>

#include "compression/folded_trace.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// Adds the locations of `higher`, which all come after its own, to `trace`. Both are adopted, and neither is
/// sealed or a stretch.
void merge(FoldedTrace& trace, FoldedTrace higher);

/// Ends merging: keeps one form of each peer field, and as many histograms as the file can afford.
void seal(FoldedTrace& trace, std::span<const Region> regions);

}  // namespace tracefold
