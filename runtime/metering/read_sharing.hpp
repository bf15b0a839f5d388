#pragma once

#include <algorithm>
#include <utility>

#include "model/event.hpp"

namespace tracefold {

/// Decides when one read of the counters serves the next event too.
class ReadSharing {
 public:
  /// The most of a thread's time whose counts can go to a neighbouring region.
  static constexpr Nanoseconds kLongestGap = 500;

  /// A quicker read costs little more than the looks at the clock that sharing takes.
  static bool pays_for(Nanoseconds read_cost) { return read_cost >= 200; }

  /// A read is itself counted in some region, and sharing must shift less than that does.
  explicit ReadSharing(Nanoseconds read_cost)
      : longest_gap_{std::min(read_cost / 2, kLongestGap)}, longest_read_{2 * read_cost} {}

  /// Call for every event. A leave right after an enter never shares, or the region would count nothing.
  bool serves(bool is_enter, Nanoseconds now) {
    const bool ends_innermost = std::exchange(last_was_enter_, is_enter) && !is_enter;
    return !ends_innermost && now < good_until_;
  }

  /// A read that took long was interrupted, and its values may be from before that.
  void note_read(Nanoseconds start, Nanoseconds end) {
    good_until_ = end - start <= longest_read_ ? end + longest_gap_ : 0;
  }

 private:
  Nanoseconds longest_gap_;
  Nanoseconds longest_read_;
  Nanoseconds good_until_ = 0;
  bool last_was_enter_ = false;
};

}  // namespace tracefold
