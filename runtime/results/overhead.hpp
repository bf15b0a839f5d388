// The estimate of what recording has cost one process.
#pragma once

#include <span>

#include "model/definitions.hpp"

namespace tracefold {

class ThreadRecorder;

struct StartUp {
  Nanoseconds total = 0;
  Nanoseconds joining = 0;  ///< The part inside MPI_Init, which the thread that called it counts as a pause.
};

/// Threads run side by side, so a process is held up by as much as its most burdened thread. They are closed.
Overhead overhead_of(std::span<ThreadRecorder* const> threads, HookCosts costs, StartUp start_up,
                     const ThreadRecorder* joined_on);

}  // namespace tracefold
