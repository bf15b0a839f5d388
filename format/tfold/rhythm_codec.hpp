#pragma once

#include "compression/rhythm/rhythm.hpp"
#include "model/definitions.hpp"
#include "model/support/bytes.hpp"

namespace tracefold::tfold {

/// Those that fit, in their order.
Bytes encode_rhythms(std::span<const Rhythm> rhythms, std::size_t most_bytes);
std::vector<Rhythm> decode_rhythms(ByteSpan bytes, const Definitions& definitions);

}  // namespace tracefold::tfold
