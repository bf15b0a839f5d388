#pragma once

#include <filesystem>

#include "compression/folded_trace.hpp"
#include "compression/timestamp_codec.hpp"
#include "model/stream.hpp"
#include "model/team.hpp"

namespace tracefold::tfold {

/// Collective. Merges every rank's `trace` in a tree, and rank 0 writes the file. `feed` is used only if
/// timestamps are kept. A team of one writes all locations. Throws on at least one rank if it fails.
void write(const std::filesystem::path& path, Team& team, const Definitions& definitions, FoldedTrace trace,
           TimingMode timing, const EventFeed& feed);

}  // namespace tracefold::tfold
