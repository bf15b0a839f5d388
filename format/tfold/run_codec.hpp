// The part of the definitions that belongs to one run: command, hosts, clocks, warnings.
#pragma once

#include "format/tfold/allowance.hpp"
#include "model/definitions.hpp"
#include "model/timing_mode.hpp"

namespace tracefold::tfold {

/// In a large run without timestamps, the locations' times are rounded to a few millionths of the longest.
Bytes encode_run(const Definitions& definitions, TimingMode timing);
/// `definitions` has its regions, processes and locations.
TimingMode decode_run(ByteSpan bytes, Definitions& definitions, Allowance& allowance);

}  // namespace tracefold::tfold
