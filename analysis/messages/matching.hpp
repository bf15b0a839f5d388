// Pairs each receive with its send.
#pragma once

#include <vector>

#include "model/stream.hpp"

namespace tracefold {

/// The start of a send or the completion of a receive.
struct MessageEnd {
  struct Place {
    std::uint32_t location = kNone;
    std::size_t position = 0;  ///< Among that location's ends.
  };

  std::uint64_t event = 0;  ///< Among all events of its location.
  Nanoseconds time = 0;     ///< On rank 0's clock.
  Place send;               ///< Of a receive that has found its send.
};

struct MessageCounts {
  std::uint64_t matched = 0;
  std::uint64_t unmatched_sends = 0;
  std::uint64_t unmatched_receives = 0;
  std::uint64_t clock_violations = 0;  ///< Receives that end before their send starts.
  Nanoseconds largest_violation = 0;
};

struct Messages {
  std::vector<std::vector<MessageEnd>> ends;  ///< By location, in the order of its events.
  MessageCounts counts;
};

/// Needs timestamps, and memory for every message.
Messages match_messages(EventSource& source);

}  // namespace tracefold
