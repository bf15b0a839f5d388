// Turns what an OnlineHistogram has gathered into bins, at once or by way of a piece.
#include <algorithm>
#include <cmath>

#include "compression/histogram_samples.hpp"
#include "compression/online_histogram.hpp"

namespace tracefold {
namespace {

__extension__ using Wide = unsigned __int128;

/// Years of events, and no product with a number of samples overflows.
constexpr std::uint64_t kMostCount = std::uint64_t{1} << 56U;

bool is_possible(const Histogram& histogram) {
  if (histogram.count == 0) return histogram.sum == 0 && histogram.min == 0 && histogram.max == 0;
  const Wide others = histogram.count - 1;
  return histogram.count <= kMostCount && histogram.min <= histogram.max && histogram.max <= INT64_MAX &&
         others * histogram.min + histogram.max <= histogram.sum &&
         histogram.sum <= others * histogram.max + histogram.min;
}

/// By counting, since a sort would mispredict most of its branches.
template <std::size_t Size>
std::array<std::uint16_t, Size> sorted(const std::array<std::uint16_t, Size>& samples, std::size_t count) {
  std::array<std::uint16_t, Size> below{};
  for (const std::uint16_t other : std::span{samples}.first(count)) {
    for (std::size_t i = 0; i < Size; ++i)
      below[i] = static_cast<std::uint16_t>(below[i] + (other < samples[i] ? 1 : 0));
  }
  // Equal samples have one place, and fill the gap above it.
  std::array<std::uint16_t, Size> result{};
  for (std::size_t i = 0; i < count; ++i) result[below[i]] = samples[i];
  std::uint16_t latest = 0;
  for (std::uint16_t& sample : std::span{result}.first(count)) sample = latest = std::max(sample, latest);
  return result;
}

/// Picks give the short bins' means only roughly, and the exact sum says by how much they are off.
void scale_to_sum(std::span<Histogram::Bin> bins, Nanoseconds min, Nanoseconds sum) {
  auto missing = static_cast<double>(sum);
  double above_min = 0;
  for (const Histogram::Bin& bin : bins) {
    missing -= static_cast<double>(bin.count) * static_cast<double>(bin.mean);
    if (bin.mean <= sampled::kLongestUsual) above_min += static_cast<double>(bin.count * (bin.mean - min));
  }
  if (above_min == 0) return;
  const double factor = std::clamp(1 + missing / above_min, 0.5, 2.0);
  for (Histogram::Bin& bin : bins) {
    if (bin.mean <= sampled::kLongestUsual)
      bin.mean = min + static_cast<Nanoseconds>(std::llround(static_cast<double>(bin.mean - min) * factor));
  }
}

/// Samples tell least about the long tail, so the highest bins take what the exact sum still differs by.
void fit_to_sum(Histogram& histogram) {
  std::span<Histogram::Bin> bins = histogram.bins;
  Wide binned = 0;
  for (const Histogram::Bin& bin : bins) binned += Wide{bin.count} * bin.mean;
  if (binned + histogram.count / 2 >= histogram.sum && binned <= Wide{histogram.sum} + histogram.count / 2)
    return;
  if (histogram.count <= Histogram::kBins) bins = bins.first(bins.size() - 1);
  std::uint64_t lowered = 0;
  for (std::size_t index = bins.size(); index-- > 0;) {
    Histogram::Bin& bin = bins[index];
    if (binned <= histogram.sum) {
      const auto wanted = static_cast<Nanoseconds>(histogram.sum - binned) / bin.count;
      const Nanoseconds room = histogram.max - bin.mean;
      bin.mean += std::min(wanted, room);
      if (wanted <= room) return;
      binned += Wide{room} * bin.count;
    } else {
      lowered += bin.count;
      const Nanoseconds room = bin.mean - (index == 0 ? histogram.min : bins[index - 1].mean);
      const Wide wanted = (binned - histogram.sum) / lowered;
      const Nanoseconds level = bin.mean - static_cast<Nanoseconds>(std::min<Wide>(wanted, room));
      for (Histogram::Bin& higher : bins.subspan(index)) higher.mean = level;
      if (wanted <= room) return;
      binned -= Wide{room} * lowered;
    }
  }
}

}  // namespace

/// The extremes once each, and the samples for all between.
std::span<Histogram::Bin> OnlineHistogram::weigh(const Samples& samples, const Histogram& totals,
                                                 Bins& bins) {
  const std::size_t kept = std::min<std::uint64_t>(totals.count, kSamples);
  const Samples rising = sorted(samples, kept);
  const auto delta_at = [&](std::size_t i) {
    return std::clamp(sampled::delta_of(rising[i]), totals.min, totals.max);
  };
  std::size_t size = 0;
  if (totals.count > 0) bins[size++] = {1, totals.min};
  if (totals.count <= kSamples) {
    for (; size + 1 < kept; ++size) bins[size] = {1, delta_at(size)};
  } else {
    const std::uint64_t inner = totals.count - 2;
    for (std::size_t i = 0; i < kSamples; ++i) {
      // The one longest, which may be an interruption, must not stand for many.
      const bool is_longest = i + 1 == kSamples && rising[i] == sampled::sample_of(totals.max);
      bins[size++] = {inner * (i + 1) / kSamples - inner * i / kSamples, delta_at(is_longest ? i - 1 : i)};
    }
  }
  if (totals.count > 1) bins[size++] = {1, totals.max};
  return std::span{bins}.first(size);
}

/// Of samples that stand for many, the middle one of each bin. A mean of several would be no nearer the
/// truth, and would have more values for a file to tell apart.
std::span<Histogram::Bin> OnlineHistogram::choose(const Samples& samples, const Histogram& totals,
                                                  Bins& bins) {
  constexpr std::size_t kEach = kSamples / Histogram::kBins;
  if (totals.count <= 2 * kSamples) return weigh(samples, totals, bins);
  const Samples rising = sorted(samples, kSamples);
  for (std::size_t bin = 0; bin < Histogram::kBins; ++bin) {
    const std::size_t middle = kEach * bin + (bin < Histogram::kBins / 2 ? kEach / 2 : (kEach - 1) / 2);
    bins[bin] = {(totals.count + bin) / Histogram::kBins,
                 std::clamp(sampled::delta_of(rising[middle]), totals.min, totals.max)};
  }
  return std::span{bins}.first(Histogram::kBins);
}

Histogram OnlineHistogram::totals() const {
  if (!cells_)
    return {tally_.count_at_pick - tally_.until_pick, tally_.sum, std::min(tally_.usual_low, tally_.max),
            tally_.max};
  Cell all;
  for (const Cell& cell : cells_->cell) all.absorb(cell);
  return {all.count + cells_->stride - tally_.until_pick, tally_.sum, all.min, all.max};
}

std::span<Histogram::Bin> OnlineHistogram::weigh_cells(Bins& room) const {
  std::size_t size = 0;
  for (const Cell& cell : cells_->cell) {
    if (cell.count > 0) room[size++] = {cell.count, (cell.sum + cell.count / 2) / cell.count};
  }
  const std::span<Histogram::Bin> bins = std::span{room}.first(size);
  // The usual samples since the last pick are few, and are taken for the median.
  bins[size / 2].count += cells_->stride - tally_.until_pick;
  if (cells_->mean_stride > 1) scale_to_sum(bins, cells_->cell.front().min, tally_.sum);
  return bins;
}

Histogram OnlineHistogram::finish(std::uint32_t location) const {
  Histogram result = totals();
  result.min_location = result.max_location = location;
  Bins bins;
  result.balance(cells_ ? weigh_cells(bins) : choose(samples_, result, bins));
  fit_to_sum(result);
  return result;
}

std::size_t OnlineHistogram::save(PieceQueue& out) const {
  const Histogram all = totals();
  const std::size_t bins_memory =
      std::min<std::uint64_t>(all.count, Histogram::kBins) * sizeof(Histogram::Bin);
  out.number(all.count);
  if (all.count > 0) out.number(all.min);
  if (all.count > 1) out.number(all.max);
  if (all.count <= 2) return bins_memory;
  out.number(all.sum);
  if (!cells_) {
    out.number(0);
    out.numbers(std::span{samples_}.first(std::min<std::uint64_t>(all.count, kSamples)));
    return bins_memory;
  }
  Bins room;
  const std::span<const Histogram::Bin> bins = weigh_cells(room);
  out.number(bins.size());
  for (const Histogram::Bin& bin : bins) {
    out.number(bin.count);
    out.number(bin.mean);
  }
  return bins_memory + sizeof(Cells);
}

Histogram OnlineHistogram::read(PieceReader& in) {
  constexpr const char* kMalformed = "a histogram is malformed";
  Histogram result{in.number()};
  if (result.count > 0) result.sum = result.min = result.max = in.number();
  if (result.count > 1) result.sum += result.max = in.number();
  if (result.count > 2) result.sum = in.number();
  if (!is_possible(result)) throw Error{kMalformed};
  Bins room;
  std::span<Histogram::Bin> bins =
      std::span{room}.first(result.count > 2 ? in.index(kCells + 1, "a count of bins") : 0);
  if (bins.empty()) {
    Samples samples{};
    if (result.count > 2)
      in.numbers(std::span{samples}.first(std::min<std::uint64_t>(result.count, kSamples)));
    bins = choose(samples, result, room);
  } else {
    Wide binned = 0;
    for (Histogram::Bin& bin : bins) {
      bin = {in.number(), std::min(in.number(), result.max)};
      binned += bin.count;
    }
    if (binned != result.count) throw Error{kMalformed};
  }
  result.balance(bins);
  fit_to_sum(result);
  return result;
}

}  // namespace tracefold
