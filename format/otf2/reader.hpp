#pragma once

#include <filesystem>
#include <memory>

#include "model/stream.hpp"

namespace tracefold::otf2 {

/// Opens an archive by its anchor file. This reads all events once, since only they tell how long each
/// location ran. Times are already corrected by the clock offsets.
std::unique_ptr<EventSource> open(const std::filesystem::path& anchor);

}  // namespace tracefold::otf2
