#include "compression/delta_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace tracefold {

DeltaSampler::DeltaSampler(const Histogram& histogram, std::uint64_t visits, double factor)
    : visits_{std::max<std::uint64_t>(visits, 1)},
      stride_{static_cast<std::uint64_t>(static_cast<double>(visits_) / std::numbers::phi)},
      mean_{histogram.mean() * factor} {
  while (std::gcd(stride_, visits_) != 1) ++stride_;
  double binned_sum = 0;
  for (const Histogram::Bin& bin : histogram.bins)
    binned_sum += static_cast<double>(bin.count) * static_cast<double>(bin.mean);
  bands_.fill({visits_, mean_, mean_});
  bands_.front().first = 0;
  if (binned_sum == 0) return;

  const double correction = factor * static_cast<double>(histogram.sum) / binned_sum;
  const double slices_per_sample = static_cast<double>(visits_) / static_cast<double>(histogram.count);
  std::array<double, kBands + 1> borders{};
  const std::size_t bins = histogram.bins.size();
  for (std::size_t bin = 0; bin < bins; ++bin) {
    bands_[bin].first = std::min(static_cast<std::uint64_t>(std::ceil(borders[bin])), visits_);
    bands_[bin].delta = static_cast<double>(histogram.bins[bin].mean) * correction;
    borders[bin + 1] = borders[bin] + static_cast<double>(histogram.bins[bin].count) * slices_per_sample;
  }
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const auto end = static_cast<double>(bands_[bin + 1].first);
    bands_[bin].last_delta = 0;
    for (std::size_t later = bin; later < bins; ++later) {
      const double overlap = std::min(borders[later + 1], end) - std::max(borders[later], end - 1);
      bands_[bin].last_delta += bands_[later].delta * std::max(overlap, 0.0);
    }
  }
}

void DeltaSampler::skip(std::uint64_t count) {
  __extension__ using Wide = unsigned __int128;
  slice_ = static_cast<std::uint64_t>((Wide{stride_} * count + slice_) % visits_);
}

}  // namespace tracefold
