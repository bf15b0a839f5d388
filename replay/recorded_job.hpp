// Who takes part in a recorded job, for a replay and a prediction alike.
#pragma once

#include <string_view>
#include <vector>

#include "format/tfold/reader.hpp"

namespace tracefold {

/// Throws unless the job's calls can be gone through again. `verb` is "replay" or "predict".
void check_repeatable(const Definitions& definitions, std::string_view verb);

/// Locations: the one that started MPI, and then any others whose MPI calls have operations.
std::vector<std::uint32_t> communicating_threads(const tfold::Reader& file, std::uint32_t rank,
                                                 std::string_view verb);

/// Whether any rank has more than one of those.
bool has_several_threads(const tfold::Reader& file);

/// op::kNullPeer if the communicator has no such rank.
std::int64_t world_rank_of_peer(const Definitions& definitions, std::int64_t comm, std::int64_t peer,
                                std::int64_t own_world_rank);

}  // namespace tracefold
