#pragma once

#include <algorithm>

#include "runtime/clock.hpp"

namespace tracefold::os {

/// Holds a repeated system call to a small share of a thread's time. What a long stretch leaves unused is
/// saved up, so that a burst of events after it still gets a call each.
class Ration {
 public:
  static constexpr Ticks kTimePerCost = 250;
  static constexpr Ticks kMostSaved = 128;

  Ration() = default;
  explicit Ration(Ticks cost) : interval_{std::max<Ticks>(cost, 1) * kTimePerCost} {}

  /// Whether the call may be made at `now`, which then counts as done.
  bool take(Ticks now) {
    if (now < next_) return false;
    next_ = std::max(next_, now - std::min(now, kMostSaved * interval_)) + interval_;
    return true;
  }
  /// After a call that brought no news, which counts as four.
  void back_off() { next_ += 3 * interval_; }
  /// No call is due before this.
  [[nodiscard]] Ticks next() const { return next_; }

 private:
  Ticks interval_ = 0;
  Ticks next_ = 0;
};

}  // namespace tracefold::os
