// A folded trace as bytes, in files and between ranks.
#pragma once

#include "compression/folded_trace.hpp"
#include "model/definitions.hpp"

namespace tracefold::tfold {

/// Four kinds of numbers that compress best apart.
struct TraceBytes {
  Bytes graph;
  Bytes shapes;
  Bytes values;
  Bytes histograms;
};

TraceBytes encode_trace(const FoldedTrace& trace);

/// Checks every reference, so that what it returns is safe to walk.
FoldedTrace decode_trace(const TraceBytes& bytes, const Definitions& definitions);

Bytes pack(const FoldedTrace& trace);
FoldedTrace unpack_trace(ByteSpan bytes, const Definitions& definitions);

}  // namespace tracefold::tfold
