#pragma once

#include "model/definitions.hpp"
#include "model/team.hpp"

namespace tracefold {

/// Collective. This process's offset to rank 0's clock, now. Ranks that share a clock share one
/// measurement, and those that share rank 0's have exactly 0.
ClockOffset measure_clock_offset(Team& team);

}  // namespace tracefold
