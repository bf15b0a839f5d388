#pragma once

#include <vector>

#include "format/tfold/reader.hpp"

namespace tracefold {

/// What one rank has to know before it replays. Finding it reads the rank's events once, so a fault in
/// the file shows before any message is sent.
struct Plan {
  std::uint32_t location = 0;
  /// Histograms are shared between ranks; this factor gives the rank its own exact compute total.
  double compute_factor = 1;
  std::int64_t largest_send = 0;
  std::int64_t largest_receive = 0;   ///< Of what arrives.
  std::int64_t largest_capacity = 0;  ///< Of what is posted.
  std::int64_t buffered_bytes = 0;    ///< The sum over all buffered sends.
  std::int64_t buffered_messages = 0;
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
