#pragma once

#include <cstdint>

namespace tracefold {

/// One end of a message that has both.
struct MessageLink {
  std::uint64_t id = 0;  ///< The same at both ends.
  bool is_send = false;
  std::uint32_t peer = 0;  ///< A world rank.
  std::uint32_t tag = 0;
  std::int64_t bytes = 0;
};

}  // namespace tracefold
