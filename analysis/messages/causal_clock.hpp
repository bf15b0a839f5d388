#pragma once

#include <algorithm>
#include <vector>

#include "analysis/messages/matching.hpp"

namespace tracefold {

/// What is left of a correction after that time.
constexpr Nanoseconds faded_shift(Nanoseconds shift, Nanoseconds elapsed) {
  constexpr Nanoseconds kFading = 1000;
  return shift - std::min(shift, elapsed / kFading);
}

/// Repairs what two clock offsets cannot, where a clock's drift varies. A receive that would end before its
/// send starts is moved forward, and the events after it follow. The shift then fades, by a thousandth of
/// the time that passes, so that no location's time ever runs backwards.
class CausalClock {
 public:
  explicit CausalClock(const Messages& messages);

  /// `time` is that of the location's event number `event`, on rank 0's clock.
  [[nodiscard]] Nanoseconds corrected(std::uint32_t location, std::uint64_t event, Nanoseconds time) const;

 private:
  struct Jump {
    std::uint64_t event;
    Nanoseconds time;
    Nanoseconds shift;
  };

  std::vector<std::vector<Jump>> jumps_;
};

}  // namespace tracefold
