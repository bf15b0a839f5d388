// The way from the start of the run to its end, on which each call learns when its partners came.
#pragma once

#include "analysis/waits/beat_log.hpp"
#include "analysis/waits/figures.hpp"
#include "analysis/waits/readers.hpp"

namespace tracefold::waits {

struct ReplayedThread {
  ThreadResult result;  ///< With the thread's own numbers for call paths.
  Scratch::Place log;
};

/// Collective over the crew. Returns the threads of this process's ranks. What a rank finds depends only on
/// what it is told, never on when, so the result is the same however the ranks are shared out.
std::vector<ReplayedThread> find_waits(Cast& cast, Crew& crew, Readers& readers, Scratch& scratch);

}  // namespace tracefold::waits
