#pragma once

#include "replay/call_reader.hpp"

namespace tracefold {

/// How much message memory one rank's replay takes.
struct BufferNeeds {
  std::int64_t largest_send = 0;
  std::int64_t largest_receive = 0;   ///< Of what arrives.
  std::int64_t largest_capacity = 0;  ///< Of what is posted.
  std::int64_t buffered_bytes = 0;    ///< The sum over all buffered sends.
  std::int64_t buffered_messages = 0;
  bool makes_buffered_sends = false;

  /// Throws if a size is out of range.
  void note(const RecordedCall& call, const Definitions& definitions, std::int64_t rank);
};

}  // namespace tracefold
