#pragma once

#include <filesystem>
#include <string>

#include "model/stream.hpp"
#include "model/team.hpp"

namespace tracefold::otf2 {

/// Collective. Each rank writes its own locations into `directory`/traces, and rank 0 the definitions.
/// Throws on at least one rank if it fails, and then leaves none of its files.
void write(const std::filesystem::path& directory, Team& team, const Definitions& definitions,
           const EventFeed& feed);

/// How often write() asks the feed for each location.
std::uint64_t passes_over(const Definitions& definitions);

std::string library_version();

}  // namespace tracefold::otf2
