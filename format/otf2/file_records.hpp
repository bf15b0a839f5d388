#pragma once

#include "format/otf2/references.hpp"

namespace tracefold::otf2 {

/// Writes an operation on a file.
OTF2_ErrorCode write_file_record(OTF2_EvtWriter* writer, const References& references, const Event& event);

}  // namespace tracefold::otf2
