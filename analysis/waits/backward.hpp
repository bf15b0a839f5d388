// The way back from the end of the run, on which each wait is handed to the thread that caused it.
#pragma once

#include "analysis/waits/forward.hpp"

namespace tracefold::waits {

/// Collective over the crew. Adds the delay costs and the critical path to each thread's result, and gives
/// its call paths the run's numbers, which `paths` has for each thread.
void find_causes(const Cast& cast, Crew& crew, Scratch& scratch, std::vector<ReplayedThread>& threads,
                 const std::vector<std::vector<PathId>>& paths);

}  // namespace tracefold::waits
