#include "format/tfold/histogram_codec.hpp"

#include <algorithm>
#include <bit>

namespace tracefold::tfold {
namespace {

std::uint64_t magnitude(std::uint64_t value) { return static_cast<std::uint64_t>(std::bit_width(value)); }

/// A gap between two bins as a tiny floating-point number.
struct GapScale {
  unsigned digits;

  /// Rounds down.
  [[nodiscard]] std::uint64_t level_of(Nanoseconds gap) const {
    const std::uint64_t shift = std::max<std::uint64_t>(magnitude(gap), digits + 1) - digits - 1;
    return (shift << digits) + (gap >> shift);
  }
  [[nodiscard]] Nanoseconds gap_of(std::uint64_t level) const {
    const std::uint64_t shift = std::max<std::uint64_t>(level >> digits, 1) - 1;
    if (shift + digits >= 64) throw Error{"a histogram is malformed"};
    return (level - (shift << digits)) << shift;
  }
};

/// One low outlier can make the first gap far wider than the rest of the distribution.
GapScale scale_for(std::size_t bin) { return {bin == 0 ? 5U : 2U}; }

/// The bins whose means are stored. The one after them follows from the sum, and where each sample has a
/// bin, the first and last are the extremes.
std::pair<std::size_t, std::size_t> stored_bins(std::uint64_t count) {
  if (count > Histogram::kBins) return {0, Histogram::kBins - 1};
  return {1, std::max<std::size_t>(count, 3) - 2};
}

/// Of the samples other than the extremes, above the minimum.
Nanoseconds inner_excess(const Histogram& histogram) {
  return histogram.sum - (histogram.count - 1) * histogram.min - histogram.max;
}

void derive_last_bins(Histogram& histogram, std::size_t derived) {
  std::vector<Histogram::Bin>& bins = histogram.bins;
  if (histogram.count <= Histogram::kBins) bins.back().mean = histogram.max;
  if (histogram.count < 3) return;
  Nanoseconds rest = histogram.sum;
  for (std::size_t bin = 0; bin < bins.size(); ++bin)
    rest -= bin == derived ? 0 : std::min(rest, bins[bin].count * bins[bin].mean);
  bins[derived].mean = std::clamp(rest / bins[derived].count, bins[derived - 1].mean, histogram.max);
}

}  // namespace

void HistogramCodec::put_holder(NumberSink& out, std::uint32_t location, std::size_t extreme) {
  if (trace_.members.size() == 1) return;
  const auto member = static_cast<std::uint64_t>(&trace_.member(location) - trace_.members.data());
  out.put(Slot::Holder, member == holder_ ? 0 : 1, extreme);
  if (member != holder_) out.put(Slot::Even, member - (member > holder_ ? 1 : 0), trace_.members.size() - 1);
  holder_ = member;
}

std::uint32_t HistogramCodec::get_holder(NumberSource& in, std::size_t extreme) {
  if (const std::size_t others = trace_.members.size() - 1;
      others > 0 && in.get(Slot::Holder, extreme) != 0) {
    const std::uint64_t member = in.get_index(Slot::Even, others, "a location", others);
    holder_ = member + (member >= holder_ ? 1 : 0);
  }
  return trace_.members[holder_].location;
}

void HistogramCodec::put(NumberSink& out, const Histogram& histogram, std::uint64_t hint) {
  if (histogram.count == 0) return;
  const Nanoseconds range = histogram.max - histogram.min;
  out.put(Slot::Minimum, histogram.min, hint);
  if (histogram.count > 1) out.put(Slot::Range, range, magnitude(histogram.min) / 2);
  put_holder(out, histogram.min_location, histogram.max == 0 ? 2 : 0);
  if (range == 0) return;
  put_holder(out, histogram.max_location, 1);
  if (histogram.count < 3) return;
  const Nanoseconds inner_mean = inner_excess(histogram) / (histogram.count - 2);
  out.put(Slot::Mean, inner_mean, magnitude(range) / 2);
  out.put(Slot::Even, inner_excess(histogram) % (histogram.count - 2), histogram.count - 2);

  Nanoseconds mean = histogram.min;
  Nanoseconds gap = inner_mean;
  for (auto [bin, end] = stored_bins(histogram.count); bin < end; ++bin) {
    const GapScale scale = scale_for(bin);
    const Nanoseconds wanted = std::max(histogram.bins[bin].mean, mean) - mean;
    std::uint64_t level = scale.level_of(wanted);
    // The nearer of the two levels, unless that passes the next bin.
    if (const Nanoseconds above = scale.gap_of(level + 1);
        above - wanted < wanted - scale.gap_of(level) && mean + above <= histogram.bins[bin + 1].mean)
      ++level;
    out.put_signed(Slot::Bin, static_cast<std::int64_t>(level - scale.level_of(gap)), bin);
    mean += gap = scale.gap_of(level);
  }
}

Histogram HistogramCodec::get(NumberSource& in, std::uint64_t count, std::uint64_t hint) {
  Histogram histogram{count};
  if (count == 0) return histogram;
  histogram.bins.reserve(std::min<std::uint64_t>(Histogram::kBins, count));
  in.allowance().spend(histogram.bins.capacity(), sizeof(Histogram::Bin));
  histogram.min = in.get(Slot::Minimum, hint);
  const Nanoseconds range = count > 1 ? in.get(Slot::Range, magnitude(histogram.min) / 2) : 0;
  histogram.max = limits::add_time(histogram.min, range);
  histogram.min_location = get_holder(in, histogram.max == 0 ? 2 : 0);
  histogram.max_location = range == 0 ? histogram.min_location : get_holder(in, 1);
  histogram.sum = limits::add_time(histogram.max, count - 1, histogram.min);
  for (std::uint64_t unplaced = count, left = std::min<std::uint64_t>(Histogram::kBins, count); left > 0;
       --left) {
    histogram.bins.push_back({unplaced / left, histogram.min});
    unplaced -= unplaced / left;
  }
  if (range == 0) return histogram;

  Nanoseconds gap = count < 3 ? 0 : in.get(Slot::Mean, magnitude(range) / 2);
  const std::uint64_t rest = count < 3 ? 0 : in.get(Slot::Even, count - 2);
  if (gap > range || (rest != 0 && (rest >= count - 2 || gap == range)))
    throw Error{"a histogram is malformed"};
  histogram.sum = limits::add_time(limits::add_time(histogram.sum, gap, count - 2), rest);
  Nanoseconds mean = histogram.min;
  const auto [first, end] = stored_bins(count);
  for (std::size_t bin = first; bin < end; ++bin) {
    const GapScale scale = scale_for(bin);
    gap = scale.gap_of(scale.level_of(gap) + static_cast<std::uint64_t>(in.get_signed(Slot::Bin, bin)));
    if (gap > histogram.max - mean) throw Error{"a histogram is malformed"};
    histogram.bins[bin].mean = mean += gap;
  }
  derive_last_bins(histogram, end);
  return histogram;
}

}  // namespace tracefold::tfold
