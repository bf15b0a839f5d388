// Goes through the milestones of all locations together, each after those that it depends on.
#pragma once

#include "analysis/export/pairing.hpp"

namespace tracefold {

/// How much of the drawn times is used. Waiting for other ranks comes on top.
struct Pace {
  double working = 1;
  double waiting = 1;

  [[nodiscard]] static Nanoseconds scaled(Nanoseconds time, double factor) {
    return factor == 1 ? time : static_cast<Nanoseconds>(static_cast<double>(time) * factor);
  }
};

struct Walk {
  Verdicts verdicts;
  std::optional<Pace> pace;       ///< Nothing if the times are the recorded ones.
  std::vector<Nanoseconds> ends;  ///< By location: the time of its last milestone.
  /// By how much of its length the communicating locations' passage is longer than drawn.
  double overrun = 0;
  std::uint64_t forced = 0;  ///< Receives and collectives that waited for each other in a circle.
};

/// Leaves the times as they are.
Walk walk_recorded(Outline& outline, const Definitions& definitions, const Selection& selection);

/// Gives the milestones causal times, at the fullest pace that makes the passage about as long as drawn.
Walk walk_synthesized(Outline& outline, const Definitions& definitions, const Selection& selection);

}  // namespace tracefold
