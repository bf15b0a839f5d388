#pragma once

#include <filesystem>
#include <string>

#include "analysis/events/open_trace.hpp"
#include "analysis/export/selection.hpp"

namespace tracefold {

/// How many events are read on either side of a selection, for the ranks to be lined up in.
inline constexpr std::uint64_t kMarginEvents = 20'000;

/// Writes traces.otf2 into `directory`. An OTF2 `trace` must be open with Detail::Records. Returns the
/// warnings that the archive has and `trace` has not.
std::vector<std::string> export_otf2(const OpenTrace& trace, const Selection& selection,
                                     const std::filesystem::path& directory,
                                     std::uint64_t margin_events = kMarginEvents);

}  // namespace tracefold
