// The part of the definitions that is the same whenever a program does the same: names, communicators and
// who ran. The locations' events are not in it.
#pragma once

#include "format/tfold/allowance.hpp"
#include "model/definitions.hpp"

namespace tracefold::tfold {

Bytes encode_definitions(const Definitions& definitions);
Definitions decode_definitions(ByteSpan bytes, Allowance& allowance);

/// No packet with any of these definitions unfolds to more.
double ceiling_for(ByteSpan packet, const Definitions& definitions, std::size_t members);

}  // namespace tracefold::tfold
