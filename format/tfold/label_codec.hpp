// The labels section: what each process numbered on its own, and the totals by file.
#pragma once

#include "format/tfold/allowance.hpp"
#include "model/definitions.hpp"

namespace tracefold::tfold {

/// Empty if the run has neither.
Bytes encode_labels(const Definitions& definitions);
/// `definitions` already has its processes.
void decode_labels(ByteSpan bytes, Definitions& definitions, Allowance& allowance);

}  // namespace tracefold::tfold
