#pragma once

#include "replay/calibrate/workbench.hpp"
#include "replay/machine/fit.hpp"

namespace tracefold::predict {

/// Collective over the two ranks of `pair`, which both get the result.
LinkTimes measure_link(Workbench& bench, MPI_Comm pair);

/// Collective over all ranks.
void measure_collectives(Workbench& bench, Calibration& calibration);

/// Copies, polls and packing. One rank does it alone, once its links are in use.
void measure_local_costs(Workbench& bench, Calibration& calibration);

}  // namespace tracefold::predict
