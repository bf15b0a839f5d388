#include "compression/histogram.hpp"

#include <algorithm>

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
  balance(bins);
}

void Histogram::balance(std::span<Bin> parts) {
  if (!std::ranges::is_sorted(parts, {}, &Bin::mean)) std::ranges::sort(parts, {}, &Bin::mean);
  const std::uint64_t wanted = std::min<std::uint64_t>(kBins, count);
  std::vector<Bin> balanced(wanted);
  auto source = parts.begin();
  std::uint64_t left = parts.empty() ? 0 : source->count;
  Nanoseconds floor = min;
  for (std::uint64_t index = 0; index < wanted; ++index) {
    const std::uint64_t share = count < kBins ? 1 : (count + index) / kBins;
    double total = 0;
    std::uint64_t missing = share;
    for (; missing > left && source != parts.end(); left = ++source == parts.end() ? 0 : source->count) {
      total += static_cast<double>(left) * static_cast<double>(source->mean);
      missing -= left;
    }
    if (source != parts.end()) {
      total += static_cast<double>(missing) * static_cast<double>(source->mean);
      left -= missing;
    }
    const double mean = std::min(total / static_cast<double>(share) + 0.5, 0x1p63);
    floor = std::min(std::max(static_cast<Nanoseconds>(mean), floor), max);
    balanced[index] = {share, floor};
  }
  bins = std::move(balanced);
}

}  // namespace tracefold
