#pragma once

#include <span>

#include "format/otf2/library.hpp"

namespace tracefold::otf2 {

/// `records` holds each location's number of OTF2 records.
void write_global_definitions(OTF2_GlobalDefWriter* writer, const Definitions& definitions,
                              std::span<const std::uint64_t> records, std::span<const Origin::Team> lineups);

}  // namespace tracefold::otf2
