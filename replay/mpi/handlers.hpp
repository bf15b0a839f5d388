#pragma once

#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

void add_point_to_point(Handlers& handlers);
void add_persistent(Handlers& handlers);
void add_completion(Handlers& handlers);
void add_collectives(Handlers& handlers);
void add_communicators(Handlers& handlers);
void add_local_calls(Handlers& handlers);

/// For each region; empty for one whose calls are not made.
std::vector<Handler> handlers_by_region(const Definitions& definitions, const Options& options);

}  // namespace tracefold::replay
