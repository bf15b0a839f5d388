#include "compression/delta_sampler.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace tracefold {

DeltaSampler::DeltaSampler(const Histogram& histogram, std::uint64_t visits)
    : visits_{std::max<std::uint64_t>(visits, 1)},
      stride_{static_cast<std::uint64_t>(static_cast<double>(visits_) / std::numbers::phi)} {
  while (std::gcd(stride_, visits_) != 1) ++stride_;
  double binned_sum = 0;
  double binned_count = 0;
  for (const Histogram::Bin& bin : histogram.bins) {
    binned_sum += static_cast<double>(bin.count) * static_cast<double>(bin.mean);
    binned_count += static_cast<double>(bin.count);
  }
  const double correction = binned_sum > 0 ? static_cast<double>(histogram.sum) / binned_sum : 0;
  double below = 0;
  for (const Histogram::Bin& bin : histogram.bins) {
    below += static_cast<double>(bin.count);
    bands_.push_back(
        {below / binned_count * static_cast<double>(visits_), static_cast<double>(bin.mean) * correction});
  }
}

double DeltaSampler::next() {
  slice_ += stride_;
  if (slice_ >= visits_) slice_ -= visits_;
  auto from = static_cast<double>(slice_);
  const double to = from + 1;
  double delta = 0;
  for (const Band& band : bands_) {
    if (band.end <= from) continue;
    delta += band.delta * (std::min(band.end, to) - from);
    if (band.end >= to) break;
    from = band.end;
  }
  return delta;
}

}  // namespace tracefold
