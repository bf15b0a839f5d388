#pragma once

#include "analysis/export/selection.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// What holds for that part of the run, with the samples' times on rank 0's clock.
Metrics metrics_within(const Definitions& source, const Selection& selection);

}  // namespace tracefold
