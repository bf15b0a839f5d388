#pragma once

#include "replay/call_reader.hpp"

namespace tracefold {

/// What one rank's windows and files have to hold.
struct StorageNeeds {
  void note(const RecordedCall& /*call*/, const Definitions& /*definitions*/, std::int64_t /*rank*/) {}
};

}  // namespace tracefold
