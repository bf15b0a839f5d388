// The yardstick for exact timestamps: what a coder that knew each context's distribution would need.
#pragma once

#include <cstdint>
#include <vector>

#include "model/event.hpp"

namespace tracefold {

/// Estimates the entropy of one location's time deltas, given their contexts.
///
/// Counting equal values would make a context with few samples look nearly free. This measures the distance
/// from each sample to its nearest neighbour instead (the Kozachenko-Leonenko estimator), which needs no
/// bins. Contexts that occur once are pooled. If the clock has a step, that is done in steps, and the entropy
/// of the nanoseconds left over is added; the search for the step is all that is shared with the codec.
///
/// Deltas are taken as independent, so a coder that follows their drift can beat the estimate. They include
/// pauses; the lengths of the pauses themselves and counters are not counted.
class DeltaEntropy {
 public:
  /// Time starts at the first event.
  void add(std::uint32_t context, const Event& event);

  /// Enter and Leave events, and operations with a delta other than 0.
  [[nodiscard]] std::uint64_t timestamps() const { return timestamps_; }
  /// For all timestamps together.
  [[nodiscard]] double bits() const;

 private:
  std::vector<std::vector<Nanoseconds>> deltas_by_context_;
  Nanoseconds time_ = 0;
  std::uint64_t timestamps_ = 0;
};

}  // namespace tracefold
