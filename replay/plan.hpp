#pragma once

#include <set>
#include <vector>

#include "format/tfold/reader.hpp"
#include "replay/buffer_needs.hpp"
#include "replay/buffering.hpp"
#include "replay/outcomes.hpp"
#include "replay/recorded_job.hpp"
#include "replay/sharing.hpp"
#include "replay/storage_needs.hpp"
#include "replay/survey.hpp"

namespace tracefold {

/// What one rank has to know before it replays. Finding it reads all the rank's events, so a fault in
/// the file shows before any message is sent.
struct Plan {
  struct Thread {
    std::uint32_t location = 0;
    BufferNeeds buffers;
    replay::Survey survey;
    std::set<RegionId> operating_regions;  ///< Those of its calls that have operations.
  };
  /// The one that started MPI, and then any others whose MPI calls have operations.
  std::vector<Thread> threads;
  std::optional<Sharing> sharing;  ///< If any rank of the job has several.
  Outcomes::Index outcomes;
  StorageNeeds storage;
  SendSizes needs_buffering;  ///< Of the whole job; known to rank 0 alone.
  std::int64_t largest_tag = 0;
  bool has_cancellations = false;
  /// Over all ranks, this adds up to 0 if every send has its receive.
  std::uint64_t message_balance = 0;
  /// Whether a call may have moved a message that is not recorded, as one that failed.
  bool may_lack_messages = false;
  std::vector<std::uint64_t> calls;  ///< By region.
};

/// Throws if the file cannot be replayed on `ranks` ranks.
void check_replayable(const Definitions& definitions, int ranks);

Plan plan_replay(const tfold::Reader& file, int rank, bool has_threads, const replay::Options& options);

/// Once the job has agreed on the figures of `plan.sharing`. Returns whether buffers have to change.
bool plan_wider_receives(const tfold::Reader& file, int rank, Plan& plan);

}  // namespace tracefold
