#pragma once

#include <array>
#include <cstdint>

#include "compression/histogram.hpp"

namespace tracefold {

/// Deals out the deltas of a histogram for a known number of visits.
///
/// The distribution is cut into as many equally likely slices as there are visits, and each slice is
/// dealt once, in a well-spread order. So the deltas add up to the right total even over few visits, and
/// ranks that visit an edge equally often are slow on the same visits.
class DeltaSampler {
 public:
  /// The deltas are stretched by `factor`.
  DeltaSampler(const Histogram& histogram, std::uint64_t visits, double factor = 1);

  double next() {
    slice_ += stride_;
    slice_ -= slice_ >= visits_ ? visits_ : 0;
    // A slice lies inside one band, unless it is the last to start there.
    std::size_t band = 0;
    for (std::size_t half = kBands / 2; half > 0; half /= 2)
      band += slice_ >= bands_[band + half].first ? half : 0;
    return slice_ + 1 == bands_[band + 1].first ? bands_[band].last_delta : bands_[band].delta;
  }
  void skip(std::uint64_t count);
  [[nodiscard]] double mean() const { return mean_; }

 private:
  static constexpr std::size_t kBands = Histogram::kBins;

  /// The slices that start in one bin.
  struct Band {
    std::uint64_t first = 0;
    double delta = 0;
    double last_delta = 0;
  };

  std::uint64_t visits_;
  std::uint64_t stride_;
  std::uint64_t slice_ = 0;
  double mean_;
  std::array<Band, kBands + 1> bands_;
};

}  // namespace tracefold
