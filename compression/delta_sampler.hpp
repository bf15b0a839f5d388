#pragma once

#include <array>
#include <cstdint>

#include "compression/histogram.hpp"

namespace tracefold {

/// Nanoseconds with 32 bits of fraction, so that drawn deltas add up without loss.
__extension__ using FineTime = unsigned __int128;
inline constexpr unsigned kFractionBits = 32;

/// A step that visits each of `count` slices once. Without `shuffle`, consecutive visits are as far apart as
/// can be; with it, the step depends on that number.
std::uint64_t spreading_stride(std::uint64_t count, std::uint64_t shuffle = 0);

/// Deals out the deltas of a histogram for a known number of visits.
///
/// The distribution is cut into as many equally likely slices as there are visits, and each slice is
/// dealt once, in a well-spread order. So the deltas add up to the right total even over few visits, and
/// ranks that visit an edge equally often are slow on the same visits.
class DeltaSampler {
 public:
  /// The deltas are stretched by `factor`. Samplers with different `shuffle` have unrelated orders.
  DeltaSampler(const Histogram& histogram, std::uint64_t visits, double factor = 1,
               std::uint64_t shuffle = 0);

  FineTime next() {
    if (is_constant_) return deltas_.front();
    // Without branches, since the order is made to be unpredictable.
    slice_ += stride_;
    slice_ -= visits_ & (0 - static_cast<std::uint64_t>(slice_ >= visits_));
    std::size_t bin = 4 * static_cast<std::size_t>(slice_ >= firsts_[4]);
    bin += 2 * static_cast<std::size_t>(slice_ >= firsts_[bin + 2]);
    bin += static_cast<std::size_t>(slice_ >= firsts_[bin + 1]);
    return deltas_[2 * bin + static_cast<std::size_t>(slice_ + 1 == firsts_[bin + 1])];
  }
  /// Returns what that many deltas add up to on average.
  FineTime skip(std::uint64_t count);
  [[nodiscard]] double mean() const { return mean_; }

 private:
  static constexpr std::size_t kBins = 8;
  static_assert(kBins == Histogram::kBins);

  bool is_constant_;
  std::uint64_t visits_;
  std::uint64_t stride_;
  std::uint64_t slice_;
  double mean_;
  std::array<std::uint64_t, kBins + 1> firsts_{};  ///< The first slice that starts in each bin.
  /// For each bin, the delta of a slice inside it, and of the last that starts there and may reach beyond.
  std::array<FineTime, 2 * kBins> deltas_{};
};

}  // namespace tracefold
