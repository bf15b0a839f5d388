// Regions that an adapter describes at run time, and then enters and leaves by their address.
#pragma once

#include <atomic>
#include <string_view>

#include "runtime/record.hpp"

namespace tracefold {

/// One of Paradigm::User nests, and is warned about, like those of tracefold_region_begin().
struct RegionDescription {
  std::string_view name;
  std::string_view file;
  std::uint32_t line = 0;
  Paradigm paradigm = Paradigm::User;
  RegionRole role = RegionRole::Code;
  /// If not 0, a return address, or a function's start plus 1. At the end it gives the file and the line,
  /// and " @file:line" or " @module+0xoffset" is added to the name.
  Word code = 0;
  bool obeys_filter = false;
  bool is_throttled = false;
  bool is_landmark = false;  ///< If so, no function around it is muted. A user region always is one.

  auto operator<=>(const RegionDescription&) const = default;
};

/// It must live as long as the process, and so must its texts. It may be `constinit`.
struct DescribedRegion {
  enum class State : std::uint8_t { New, Recorded, Silent };

  RegionDescription description;
  mutable std::atomic<State> state = State::New;

  /// Once it is filtered or muted, for good. A caller may then spare itself the hooks, even between an enter
  /// and its leave.
  [[nodiscard]] bool is_silent() const { return state.load(std::memory_order_relaxed) == State::Silent; }
};

/// Copies the texts. Equal descriptions give the same region. It takes a lock, so keep the result.
const DescribedRegion& describe_region(const RegionDescription& description) noexcept;

}  // namespace tracefold
