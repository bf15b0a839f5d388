// What the anchor file says of the run.
#pragma once

#include "format/otf2/library.hpp"

namespace tracefold::otf2 {

void write_facts(OTF2_Archive* archive, const RunFacts& run);

/// Sets `complete`, `lacks_messages` and `warnings`.
void read_facts(OTF2_Reader* reader, RunFacts& run);

}  // namespace tracefold::otf2
