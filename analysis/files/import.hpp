#pragma once

#include <filesystem>

#include "model/stream.hpp"
#include "model/timing_mode.hpp"

namespace tracefold {

/// Folds an OTF2 archive that is open with Detail::Records into the file `path`.
void import_trace(EventSource& archive, TimingMode timing, const std::filesystem::path& path);

}  // namespace tracefold
