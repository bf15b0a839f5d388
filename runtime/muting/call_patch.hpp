#pragma once

#include <cstdint>

namespace tracefold {

/// Turns the call of a hook that returns to this address into an instruction that changes only the flags,
/// while other threads may be running it. Does nothing if the call has an unknown form, or the system forbids
/// it.
void patch_out_call_before(std::uint64_t return_address) noexcept;

}  // namespace tracefold
