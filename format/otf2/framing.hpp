// The library believes a file's lengths and counts, and reads on past its end. So each is checked first.
#pragma once

#include "model/support/bytes.hpp"

namespace tracefold::otf2 {

enum class FileRole : std::uint8_t { GlobalDefinitions, LocalDefinitions, Events };

/// Throws unless the file is whole chunks of whole records, with times that never fall, up to its end mark.
void check_framing(ByteSpan file, FileRole role, std::uint64_t chunk_bytes);

}  // namespace tracefold::otf2
