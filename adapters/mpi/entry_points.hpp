#pragma once

#include <cstddef>

namespace tracefold::mpi {

/// Tracefold's own function for that row of the table.
void* entry_point(std::size_t index);

/// Functions that need no name, since references are pointed at them. Each makes a ForwardedCall.
inline constexpr std::size_t kStubCount = 2048;
void* stub(std::size_t number);

}  // namespace tracefold::mpi
