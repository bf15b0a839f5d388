#pragma once

#include <string>

#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

void add_point_to_point(Handlers& handlers);
void add_persistent(Handlers& handlers);
void add_partitioned(Handlers& handlers);
void add_completion(Handlers& handlers);
void add_collectives(Handlers& handlers);
void add_communicators(Handlers& handlers);
void add_topologies(Handlers& handlers);
void add_windows(Handlers& handlers);
void add_remote_accesses(Handlers& handlers);
void add_files(Handlers& handlers);
void add_local_calls(Handlers& handlers);

/// For each region; empty for one whose calls are not made. Each thread needs its own.
std::vector<Handler> handlers_by_region(const Definitions& definitions, const Options& options);

/// A phrase for each kind of call in the file that is replayed as something else. The same on all ranks.
std::vector<std::string> substitutions(const Definitions& definitions, const Options& options);

/// Collective, before the start: sets up windows, files and stand-ins. If files cannot be made, it throws on
/// the ranks that found so, once all ranks are through and none of the files is left.
void prepare_storage(Stage& stage);
/// Collective, after the end.
void release_storage(Stage& stage);

// Their parts.
void prepare_local_calls(Stage& stage);
void prepare_windows(Stage& stage);
void release_windows(Stage& stage);
void release_partitioned(Stage& stage);

/// Memory for the whole replay, whose pages are there from the start.
char* lend_touched(Stage& stage, std::int64_t bytes);

/// Whether the program made this call. Its large-count form and its MPIX_ form count too.
bool has_call(const Definitions& definitions, std::string_view name);

}  // namespace tracefold::replay
