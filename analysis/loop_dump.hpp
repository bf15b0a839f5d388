#pragma once

#include <ostream>

#include "compression/folded_trace.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// Writes one location's calls and loops as indented text, without expanding them.
void dump_loops(std::ostream& out, const FoldedTrace& trace, const Definitions& definitions,
                std::uint32_t location);

}  // namespace tracefold
