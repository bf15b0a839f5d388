// Streams whose differences do not repeat, but change by amounts that do: a shrinking square, or a rising
// size that a rank sends only when its turn comes round.
#pragma once

#include <vector>

#include "compression/folded_trace.hpp"

namespace tracefold {

inline constexpr std::uint32_t kLongestLag = 1U << 14U;

/// Gives the column a lag if that makes its pattern much smaller. `length` is the number of its differences.
void fold_ramps(Column& column, std::uint64_t length);

/// The latest `lag` differences, at first zeros.
class LaggedDifferences {
 public:
  explicit LaggedDifferences(std::uint32_t lag) : latest_(lag) {}

  [[nodiscard]] bool has_lag() const { return !latest_.empty(); }
  /// The difference `lag` before the next, which the caller replaces by that.
  std::int64_t& next() {
    position_ = position_ + 1 == latest_.size() ? 0 : position_ + 1;
    return latest_[position_];
  }

 private:
  std::vector<std::int64_t> latest_;
  std::size_t position_ = 0;
};

}  // namespace tracefold
