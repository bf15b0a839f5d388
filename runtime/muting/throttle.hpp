#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "model/event.hpp"

namespace tracefold {

/// Finds one thread's tiny, hot functions. It judges a function after every so many visits, and at no other
/// moment, so that ranks that do the same work record the same calls.
class Throttle {
 public:
  static constexpr std::uint32_t kVisitsToJudge = 10'000;
  /// Hooks add under 1% to a function that takes longer.
  static constexpr Nanoseconds kTinyVisit = 5'000;
  /// Visits that take longer than this to gather cost too little to matter.
  static constexpr Nanoseconds kLongestGathering = 2'000'000'000;

  /// Before a function's first visit.
  void meet(RegionId region, Nanoseconds time) {
    if (region >= usage_.size()) usage_.resize(region + 1, {.gathering_since = time});
  }

  /// An MPI call ends, or a user region begins or ends. The functions around it are its call path, and are
  /// never muted.
  void note_landmark(Nanoseconds time) { latest_landmark_ = time; }

  /// True if the function is to be muted.
  bool count_visit(RegionId region, Nanoseconds entered, Nanoseconds left) {
    // A visit during which the thread was off its core must not outweigh all the others.
    constexpr Nanoseconds kLongestCounted = 1'000'000;
    Usage& usage = usage_[region];
    usage.time += std::min(left - entered, kLongestCounted);
    usage.holds_landmark |= entered < latest_landmark_;
    return --usage.until_verdict == 0 && judge(usage, left);
  }

 private:
  struct Usage {
    Nanoseconds time = 0;
    Nanoseconds gathering_since = 0;
    std::uint32_t until_verdict = kVisitsToJudge;
    bool holds_landmark = false;
  };

  static bool judge(Usage& usage, Nanoseconds now) {
    const Usage past = std::exchange(usage, {.gathering_since = now, .holds_landmark = usage.holds_landmark});
    return !past.holds_landmark && past.time < kVisitsToJudge * kTinyVisit &&
           now - past.gathering_since < kLongestGathering;
  }

  std::vector<Usage> usage_;
  Nanoseconds latest_landmark_ = 0;
};

}  // namespace tracefold
