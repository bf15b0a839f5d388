#include "compression/delta_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "model/support/error.hpp"

namespace tracefold {
namespace {

FineTime fine(double nanoseconds) {
  if (!(nanoseconds < 0x1p64)) throw Error{"a histogram is malformed"};
  return static_cast<FineTime>(std::ldexp(nanoseconds, kFractionBits));
}

}  // namespace

std::uint64_t spreading_stride(std::uint64_t count, std::uint64_t shuffle) {
  const double turn =
      shuffle == 0 ? 1 / std::numbers::phi : std::ldexp(static_cast<double>(shuffle >> 32U), -32);
  auto stride = static_cast<std::uint64_t>(static_cast<double>(count) * turn);
  while (std::gcd(stride, count) != 1) ++stride;
  return stride;
}

DeltaSampler::DeltaSampler(const Histogram& histogram, std::uint64_t visits, double factor,
                           std::uint64_t shuffle)
    : is_constant_{visits <= 1 || histogram.bins.empty() ||
                   histogram.bins.front().mean == histogram.bins.back().mean},
      visits_{std::max<std::uint64_t>(visits, 1)},
      stride_{spreading_stride(visits_, shuffle)},
      slice_{shuffle % visits_},
      mean_{histogram.mean() * factor} {
  deltas_.front() = fine(mean_);
  if (is_constant_) return;
  double binned_sum = 0;
  for (const Histogram::Bin& bin : histogram.bins)
    binned_sum += static_cast<double>(bin.count) * static_cast<double>(bin.mean);
  const double correction = factor * static_cast<double>(histogram.sum) / binned_sum;
  const auto delta_of = [&](std::size_t bin) {
    return static_cast<double>(histogram.bins[bin].mean) * correction;
  };

  const double slices_per_sample = static_cast<double>(visits_) / static_cast<double>(histogram.count);
  const std::size_t bins = histogram.bins.size();
  std::array<double, kBins + 1> borders{};
  firsts_.fill(visits_);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    firsts_[bin] = std::min(static_cast<std::uint64_t>(std::ceil(borders[bin])), visits_);
    borders[bin + 1] = borders[bin] + static_cast<double>(histogram.bins[bin].count) * slices_per_sample;
  }
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const auto end = static_cast<double>(firsts_[bin + 1]);
    double last = 0;
    for (std::size_t later = bin; later < bins; ++later)
      last += delta_of(later) *
              std::max(std::min(borders[later + 1], end) - std::max(borders[later], end - 1), 0.0);
    deltas_[2 * bin] = fine(delta_of(bin));
    deltas_[2 * bin + 1] = fine(last);
  }
}

FineTime DeltaSampler::skip(std::uint64_t count) {
  slice_ = static_cast<std::uint64_t>((FineTime{stride_} * count + slice_) % visits_);
  return fine(mean_ * static_cast<double>(count));
}

}  // namespace tracefold
