#pragma once

#include "replay/calibrate/workbench.hpp"
#include "replay/machine/fit.hpp"

namespace tracefold::predict {

/// Collective over all ranks, before any other message. Rank 0 gets the result.
double measure_connect_delay();

/// Collective over all ranks: all of the following. Rank 0 gets the result.
Calibration measure_machine();

/// Collective over the two ranks of `pair`, which both get the result.
LinkTimes measure_link(Workbench& bench, MPI_Comm pair);

/// Collective over all ranks.
void measure_collectives(Workbench& bench, Calibration& calibration);

/// Copies, polls and packing. One rank does it alone, once its links are in use.
void measure_local_costs(Workbench& bench, Calibration& calibration);

}  // namespace tracefold::predict
