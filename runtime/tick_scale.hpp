#pragma once

#include <cstdint>

#include "model/event.hpp"

namespace tracefold {

using Ticks = std::uint64_t;

/// A straight line from ticks to nanoseconds.
class TickScale {
 public:
  TickScale(Ticks ticks, Nanoseconds time, std::uint64_t rate) : ticks_{ticks}, time_{time}, rate_{rate} {}

  Nanoseconds operator()(Ticks ticks) const { return time_ + length_of(ticks > ticks_ ? ticks - ticks_ : 0); }
  [[nodiscard]] Nanoseconds length_of(Ticks ticks) const {
    __extension__ using Wide = unsigned __int128;
    return static_cast<Nanoseconds>(Wide{ticks} * rate_ >> kRateShift);
  }

  static constexpr unsigned kRateShift = 56;

 private:
  Ticks ticks_;
  Nanoseconds time_;
  std::uint64_t rate_;
};

}  // namespace tracefold
