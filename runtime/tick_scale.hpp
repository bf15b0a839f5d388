#pragma once

#include <cstdint>

#include "model/event.hpp"

namespace tracefold {

using Ticks = std::uint64_t;

/// A straight line from ticks to nanoseconds.
class TickScale {
 public:
  TickScale(Ticks ticks, Nanoseconds time, std::uint64_t rate)
      : rate_{rate}, offset_{time - length_of(ticks)} {}

  Nanoseconds operator()(Ticks ticks) const { return offset_ + length_of(ticks); }
  [[nodiscard]] Nanoseconds length_of(Ticks ticks) const {
    __extension__ using Wide = unsigned __int128;
    return static_cast<Nanoseconds>(Wide{ticks} * rate_ >> kRateShift);
  }

  static constexpr unsigned kRateShift = 56;

 private:
  std::uint64_t rate_;
  Nanoseconds offset_;  ///< May have wrapped around.
};

}  // namespace tracefold
