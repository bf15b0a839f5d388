// Gives the regions, sites and communicators of all threads of all ranks their names and common ids.
#pragma once

#include <span>
#include <vector>

#include "compression/folder.hpp"
#include "model/team.hpp"
#include "runtime/thread_recorder.hpp"
#include "runtime/warnings.hpp"

namespace tracefold {

/// What one process has when its recording is over.
struct ProcessRecord {
  RunFacts facts;
  Process process;
  std::span<const Communicator> communicators;
  std::vector<std::string> counters;
  std::vector<ThreadRecorder*> threads;  ///< The main thread first.
};

struct UnifiedThread {
  ThreadRecorder* recorder;
  LocationIds ids;
};

struct UnifiedRun {
  Definitions definitions;             ///< The same on every rank.
  std::vector<UnifiedThread> threads;  ///< This rank's.
};

/// Collective. Throws on all ranks or on none.
UnifiedRun unify(Team& team, const ProcessRecord& record, Warnings& warnings);

}  // namespace tracefold
