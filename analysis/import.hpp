#pragma once

#include <filesystem>

#include "compression/timestamp_codec.hpp"
#include "model/stream.hpp"

namespace tracefold {

/// Folds an OTF2 archive that is open with Detail::Records into the file `path`.
void import_trace(EventSource& archive, TimingMode timing, const std::filesystem::path& path);

}  // namespace tracefold
