// What a report says of Tracefold itself: what it left out, and what it cost.
#pragma once

#include <ostream>

#include "format/json_output.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// Names the first `limit` of the muted functions.
void write_intrusion(std::ostream& out, const Definitions& definitions, std::size_t limit);

/// `muted`, and `filter` and `overhead` if the run has them.
Json intrusion_json(const Definitions& definitions);

}  // namespace tracefold
