#pragma once

#include <ostream>

#include "analysis/messages/causal_clock.hpp"
#include "model/support/progress.hpp"

namespace tracefold {

/// Writes one location's events as JSON lines.
void dump_events(std::ostream& out, EventSource& source, std::uint32_t location, Progress& progress,
                 const CausalClock* clock = nullptr);

}  // namespace tracefold
