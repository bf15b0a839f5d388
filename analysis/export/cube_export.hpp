#pragma once

#include <filesystem>
#include <string>

#include "analysis/events/open_trace.hpp"

namespace tracefold {

/// Returns the warnings that the profile has and `trace` has not.
std::vector<std::string> export_cube(const OpenTrace& trace, const std::filesystem::path& path);

}  // namespace tracefold
