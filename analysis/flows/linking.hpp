// Links each receive of an outline to its send, and moves it after that send where the clocks disagree.
#pragma once

#include <unordered_set>

#include "analysis/export/outline.hpp"
#include "analysis/messages/causal_clock.hpp"

namespace tracefold {

inline constexpr MilestoneId kNoSend = UINT64_MAX;

/// How far a location's times are moved forward, as in CausalClock.
class FadingShift {
 public:
  [[nodiscard]] Nanoseconds applied_to(Nanoseconds time) const {
    return time + faded_shift(amount_, time - since_);
  }
  /// Sees to it that `time` comes out as `least` or later.
  void raise(Nanoseconds time, Nanoseconds least) {
    if (applied_to(time) >= least) return;
    since_ = time;
    amount_ = least - time;
  }

 private:
  Nanoseconds since_ = 0;
  Nanoseconds amount_ = 0;
};

struct Linking {
  std::uint64_t linked = 0;
  std::uint64_t receives_without_send = 0;
  std::unordered_set<MilestoneId> unreceived;
  std::uint64_t moved = 0;  ///< Receives that came too early.
  Nanoseconds largest_shift = 0;
};

/// Corrects the `time` of every milestone. A Complete gets the peer, tag and bytes of its Post, and as its
/// `start` the Send, or kNoSend. Memory grows with the messages that are under way or never received.
Linking link_messages(Outline& outline, const Definitions& definitions);

}  // namespace tracefold
