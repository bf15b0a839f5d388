#pragma once

#include "format/otf2/references.hpp"

namespace tracefold::otf2 {

OTF2_IoSeekOption seek_code(op::SeekOrigin origin);
/// `mode` has the bits of op::FileMode.
OTF2_ErrorCode write_open(OTF2_EvtWriter* writer, Nanoseconds time, OTF2_IoHandleRef handle,
                          std::int64_t mode);

/// Writes an operation of MPI-IO.
OTF2_ErrorCode write_file_record(OTF2_EvtWriter* writer, const References& references, const Event& event);

}  // namespace tracefold::otf2
