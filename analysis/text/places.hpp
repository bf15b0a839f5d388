// Places in the program, short enough for a sentence. They may hold any bytes.
#pragma once

#include <string>

#include "model/definitions.hpp"

namespace tracefold {

std::string without_folders(const std::string& path);
/// "ring.c:12", "module+0x1f", or nothing.
std::string site_text(const Definitions& definitions, SiteId site);
/// "MPI_Send at ring.c:12", or the name alone.
std::string call_text(const Definitions& definitions, RegionId region, SiteId site);

}  // namespace tracefold
