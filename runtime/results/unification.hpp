// Gives the regions, sites and communicators of all threads of all ranks their names and common ids.
#pragma once

#include <span>
#include <vector>

#include "model/team.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/results/process_naming.hpp"
#include "runtime/warnings.hpp"

namespace tracefold {

struct UnifiedThread {
  ThreadRecorder* recorder;
  LocationIds ids;
};

struct UnifiedRun {
  Definitions definitions;              ///< See CommonDefinitions for what each rank has of them.
  std::vector<CommId> communicators;    ///< The run's ids for this rank's, if it has all definitions.
  std::vector<Membership> memberships;  ///< This rank's place in each of them.
  std::vector<UnifiedThread> threads;   ///< This rank's.
};

/// Collective. Throws on all ranks or on none. The main thread comes first.
UnifiedRun unify(Team& team, const ProcessRecord& record, std::span<ThreadRecorder* const> threads,
                 bool all_need_everything, Warnings& warnings);

}  // namespace tracefold
