#pragma once

#include <cstdint>
#include <vector>

#include "compression/histogram.hpp"

namespace tracefold {

/// Deals out the deltas of a histogram for a known number of visits.
///
/// The distribution is cut into as many equally likely slices as there are visits, and each slice is
/// dealt once, in a well-spread order. So the deltas add up to the right total even over few visits, and
/// ranks that visit an edge equally often are slow on the same visits.
class DeltaSampler {
 public:
  DeltaSampler(const Histogram& histogram, std::uint64_t visits);

  double next();

 private:
  struct Band {
    double end;  ///< In slices.
    double delta;
  };

  std::vector<Band> bands_;
  std::uint64_t visits_;
  std::uint64_t stride_;
  std::uint64_t slice_ = 0;
};

}  // namespace tracefold
