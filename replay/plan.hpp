#pragma once

#include <vector>

#include "format/tfold/reader.hpp"
#include "replay/buffer_needs.hpp"
#include "replay/storage_needs.hpp"

namespace tracefold {

/// What one rank has to know before it replays. Finding it reads the rank's events once, so a fault in
/// the file shows before any message is sent.
struct Plan {
  std::uint32_t location = 0;
  BufferNeeds buffers;
  StorageNeeds storage;
  bool has_cancellations = false;
  /// Over all ranks, this adds up to 0 if every send has its receive.
  std::uint64_t message_balance = 0;
  /// Whether a call may have moved a message that is not recorded, as one that failed.
  bool may_lack_messages = false;
  std::vector<std::uint64_t> calls;  ///< By region.
};

/// Throws if the file cannot be replayed on `ranks` ranks.
Plan plan_replay(const tfold::Reader& file, int rank, int ranks);

}  // namespace tracefold
