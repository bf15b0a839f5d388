#include "compression/histogram.hpp"

#include <algorithm>
#include <cmath>

namespace tracefold {

void Histogram::merge(const Histogram& other) {
  if (other.count == 0) return;
  if (count == 0 || other.min < min) {
    min = other.min;
    min_location = other.min_location;
  }
  if (count == 0 || other.max > max) {
    max = other.max;
    max_location = other.max_location;
  }
  count += other.count;
  sum += other.sum;
  bins.insert(bins.end(), other.bins.begin(), other.bins.end());
  balance();
}

void Histogram::balance() {
  std::ranges::sort(bins, {}, &Bin::mean);
  const std::uint64_t wanted = std::min<std::uint64_t>(kBins, count);
  std::vector<Bin> balanced;
  balanced.reserve(wanted);
  std::uint64_t unplaced = count;
  auto source = bins.begin();
  for (std::uint64_t index = 0; index < wanted; ++index) {
    const std::uint64_t share = unplaced / (wanted - index);
    double total = 0;
    for (std::uint64_t missing = share; missing > 0 && source != bins.end();) {
      const std::uint64_t taken = std::min(missing, source->count);
      total += static_cast<double>(taken) * static_cast<double>(source->mean);
      missing -= taken;
      source->count -= taken;
      if (source->count == 0) ++source;
    }
    unplaced -= share;
    const auto mean = static_cast<Nanoseconds>(std::round(total / static_cast<double>(share)));
    const Nanoseconds floor = balanced.empty() ? min : balanced.back().mean;
    balanced.push_back({share, std::clamp(mean, floor, max)});
  }
  bins = std::move(balanced);
}

}  // namespace tracefold
