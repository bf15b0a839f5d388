#pragma once

#include <span>

#include "model/definitions.hpp"
#include "replay/options.hpp"
#include "replay/verdict.hpp"

namespace tracefold::replay {

/// Collective: rank 0 prints the verdict. `threads` starts with the one that started MPI. Returns whether the
/// tolerance was kept.
bool judge(std::span<const ThreadTimes> threads, const Definitions& definitions, const Options& options,
           const std::map<std::string, std::uint64_t>& skipped);

}  // namespace tracefold::replay
