// Traces and definitions as plain bytes, on their way between ranks or through the spool. Only the build
// that packed them reads them.
#pragma once

#include "compression/folded_trace.hpp"
#include "compression/rhythm/round_series.hpp"
#include "model/definitions.hpp"

namespace tracefold {

Bytes pack(const FoldedTrace& trace);
FoldedTrace unpack_trace(ByteSpan bytes);

Bytes pack(const Definitions& definitions);
Definitions unpack_definitions(ByteSpan bytes);
Bytes pack(const std::vector<RoundSeries>& series);
std::vector<RoundSeries> unpack_rounds(ByteSpan bytes);

/// About what the trace takes on the heap.
std::size_t memory_of(const FoldedTrace& trace);

}  // namespace tracefold
