#pragma once

#include <filesystem>
#include <string>

#include "analysis/events/open_trace.hpp"
#include "analysis/export/selection.hpp"

namespace tracefold {

/// The folder of `path` takes scratch files. An OTF2 `trace` must be open with Detail::Records for an
/// excerpt. Returns the warnings that the file has and `trace` has not.
std::vector<std::string> export_perfetto(const OpenTrace& trace, const Selection& selection,
                                         const std::filesystem::path& path);

}  // namespace tracefold
