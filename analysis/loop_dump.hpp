#pragma once

#include <ostream>

#include "format/tfold/reader.hpp"

namespace tracefold {

/// Writes one location's calls and loops as indented text, without expanding them.
void dump_loops(std::ostream& out, const tfold::Reader& file, std::uint32_t location);

}  // namespace tracefold
