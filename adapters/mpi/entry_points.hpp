#pragma once

#include <string_view>

namespace tracefold::mpi {

/// Tracefold's own function of that name, or null if it has none.
void* entry_point_for(std::string_view name);

}  // namespace tracefold::mpi
