// A histogram spreads one long wait over a whole loop, so ranks that jump by their own mean times can land
// any number of steps apart.
#pragma once

#include "analysis/events/open_trace.hpp"
#include "analysis/export/selection.hpp"

namespace tracefold {

/// By location: the latest time up to `jump_to` to which it can jump without passing a receive or collective
/// that its partners have not got to.
std::vector<Nanoseconds> causal_landings(const OpenTrace& trace, const Selection& selection,
                                         Nanoseconds jump_to);

}  // namespace tracefold
