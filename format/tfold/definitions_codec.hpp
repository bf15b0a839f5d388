// The part of the definitions that is the same whenever a program does the same: names, communicators and
// who ran. The locations' events are not in it.
#pragma once

#include "model/bytes.hpp"
#include "model/definitions.hpp"

namespace tracefold::tfold {

Bytes encode_definitions(const Definitions& definitions);
Definitions decode_definitions(ByteSpan bytes);

}  // namespace tracefold::tfold
