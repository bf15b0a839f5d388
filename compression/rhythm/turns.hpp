#pragma once

#include <vector>

#include "compression/rhythm/rhythm.hpp"

namespace tracefold {

/// A hand that goes round a dial, on which each rank has an arc. A rank is slow while the hand is on its arc.
/// The hand turns fast in some parts of the run and slowly in others, so that ranks stay slow for as long as
/// they did. It is the same on all ranks.
class Turns {
 public:
  Turns(std::span<const Share> lasting, std::uint64_t rounds, double start);

  /// From 0 up to 1.
  double next() {
    while (parts_[part_].rounds == 0 && part_ + 1 < parts_.size()) ++part_;
    --parts_[part_].rounds;
    hand_ += parts_[part_].speed;
    if (hand_ >= 1) hand_ -= 1;
    return hand_;
  }

 private:
  struct Part {
    std::uint64_t rounds = 0;
    double speed = 0;
  };

  std::vector<Part> parts_;
  std::size_t part_ = 0;
  double hand_;
};

}  // namespace tracefold
