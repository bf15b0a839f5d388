#include "compression/online_histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include "model/support/flat_map.hpp"

namespace tracefold {
namespace {

constexpr Nanoseconds kLongestUsual = 2000;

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

constexpr unsigned kSampleDigits = 11;

std::uint16_t sample_of(Nanoseconds delta) {
  const std::uint64_t shift = std::bit_width(delta >> (kSampleDigits + 1));
  return static_cast<std::uint16_t>(
      std::min<std::uint64_t>((shift << kSampleDigits) + (delta >> shift), UINT16_MAX));
}

Nanoseconds delta_of(std::uint64_t sample) {
  const std::uint64_t shift = std::max<std::uint64_t>(sample >> kSampleDigits, 1) - 1;
  return (sample - (shift << kSampleDigits)) << shift;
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
    if (bin.mean <= kLongestUsual) above_min += static_cast<double>(bin.count * (bin.mean - min));
  }
  if (above_min == 0) return;
  const double factor = std::clamp(1 + missing / above_min, 0.5, 2.0);
  for (Histogram::Bin& bin : bins) {
    if (bin.mean <= kLongestUsual)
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

void OnlineHistogram::Cell::absorb(const Cell& other) {
  count += other.count;
  sum += other.sum;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

OnlineHistogram::Cell OnlineHistogram::Cell::split() {
  const Nanoseconds mean = sum / count;
  const double above = (static_cast<double>(sum) / static_cast<double>(count) - static_cast<double>(min)) /
                       static_cast<double>(max - min);
  const auto moved =
      std::clamp<std::uint64_t>(static_cast<std::uint64_t>(above * static_cast<double>(count)), 1, count - 1);
  // Both halves must keep a mean within their new ranges, and together the exact sum.
  const std::uint64_t kept = count - moved;
  const Nanoseconds spare = sum - kept * min;
  const Nanoseconds middle = mean + (max - mean + 1) / 2;
  const Nanoseconds moved_sum = std::max(middle > spare / moved ? spare : moved * middle, sum - kept * mean);
  const Cell upper{moved, moved_sum, mean + 1, max};
  *this = {kept, sum - moved_sum, min, mean};
  return upper;
}

void OnlineHistogram::add_unusual(Tally& tally, Nanoseconds delta, Budget& budget) {
  constexpr Nanoseconds kLeastToGrow = 100'000;
  constexpr Nanoseconds kLeastShare = 2048;
  const std::uint64_t count = tally.count_at_pick;
  if (count == kHasCells) return place(tally, delta);
  tally.usual_low = std::min(tally.usual_low, delta);
  tally.max = std::max(tally.max, delta);
  if (count < kSamples) {
    samples_[count] = sample_of(delta);
    budget.memory += count < Histogram::kBins ? sizeof(Histogram::Bin) : 0;
    if (++tally.count_at_pick < kSamples) return;
  }
  tally.usual_span =
      static_cast<std::uint32_t>(std::min<Nanoseconds>(tally.max - tally.usual_low, UINT32_MAX - 1) + 1);
  if (tally.until_pick != 0 && --tally.until_pick != 0) return;

  const std::uint64_t luck = mix_hash(count, tally.sum);
  if (count >= kSamples) samples_[(luck >> 32U) % kSamples] = sample_of(delta);
  if (tally.sum - tally.max >= std::max(kLeastToGrow, budget.whole / kLeastShare)) {
    budget.memory += sizeof(Cells);
    return grow(tally);
  }
  // At these strides, every sample so far is as likely as any other to be among those kept.
  const std::uint64_t stride = std::min<std::uint64_t>(count / kSamples, INT32_MAX);
  const auto until_pick = static_cast<std::uint32_t>(stride / 2 + ((luck >> 48U) * stride >> 16U) + 1);
  tally.until_pick = until_pick;
  tally.count_at_pick += until_pick;
}

/// The extremes once each, and the samples for all between.
std::span<Histogram::Bin> OnlineHistogram::weigh(const Samples& samples, const Histogram& totals,
                                                 Bins& bins) {
  const std::size_t kept = std::min<std::uint64_t>(totals.count, kSamples);
  const Samples rising = sorted(samples, kept);
  const auto delta_at = [&](std::size_t i) {
    return std::clamp(delta_of(rising[i]), totals.min, totals.max);
  };
  std::size_t size = 0;
  if (totals.count > 0) bins[size++] = {1, totals.min};
  if (totals.count <= kSamples) {
    for (; size + 1 < kept; ++size) bins[size] = {1, delta_at(size)};
  } else {
    const std::uint64_t inner = totals.count - 2;
    for (std::size_t i = 0; i < kSamples; ++i) {
      // The one longest, which may be an interruption, must not stand for many.
      const bool is_longest = i + 1 == kSamples && rising[i] == sample_of(totals.max);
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
                 std::clamp(delta_of(rising[middle]), totals.min, totals.max)};
  }
  return std::span{bins}.first(Histogram::kBins);
}

[[gnu::noinline]] void OnlineHistogram::grow(Tally& tally) {
  tally_ = tally;
  const Histogram all = totals();
  Bins bins;
  std::array<Cell, kCells> cells;
  std::size_t last = 0;
  for (const Histogram::Bin& bin : weigh(samples_, all, bins)) {
    if (cells[last].count * kCells >= all.count && bin.mean > cells[last].max && last + 1 < kCells) ++last;
    if (bin.count > 0) cells[last].add(bin.mean, bin.count);
  }
  cells_ = std::make_unique<Cells>();
  tally.usual_span = 0;
  tally.until_pick = 1;
  tally.count_at_pick = kHasCells;
  choose_usual_range(tally, install(cells));
}

[[gnu::noinline]] void OnlineHistogram::place(Tally& tally, Nanoseconds delta) {
  Cells& cells = *cells_;
  std::uint32_t times = 1;
  if (tally.until_pick == 0) {
    // A fixed stride would pick the same passes of any loop whose length it divides.
    const auto jitter = static_cast<std::uint32_t>(mix_hash(0, tally.sum) >> 48U) * cells.mean_stride >> 16U;
    tally.until_pick = cells.mean_stride / 2 + jitter + 1;
    times = std::exchange(cells.stride, tally.until_pick);
  }
  // Four ways twice, without branches: deltas are too noisy to predict.
  const auto floors_passed = [&](std::size_t first, std::size_t stride) {
    const auto passed = [&](std::size_t nth) {
      return static_cast<std::size_t>(delta >= cells.cell[first + nth * stride].min);
    };
    return passed(1) + passed(2) + passed(3);
  };
  const std::size_t quarter = 4 * floors_passed(0, 4);
  cells.cell[quarter + floors_passed(quarter, 1)].add(delta, times);
  cells.until_rebalance -= times;
  if (cells.until_rebalance <= 0) choose_usual_range(tally, rebalance());
}

std::uint64_t OnlineHistogram::rebalance() {
  std::vector<Cell> cells;
  cells.reserve(kCells);
  std::ranges::copy_if(cells_->cell, std::back_inserter(cells),
                       [](const Cell& cell) { return cell.count > 0; });
  const auto splittable_count = [](const Cell& cell) { return cell.max > cell.min ? cell.count : 0; };
  for (std::size_t round = 0; round < kCells / 2; ++round) {
    auto fullest =
        static_cast<std::size_t>(std::ranges::max_element(cells, {}, splittable_count) - cells.begin());
    if (splittable_count(cells[fullest]) < 2) break;
    if (cells.size() == kCells) {
      const auto pair_count = [&cells](std::size_t first) {
        return cells[first].count + cells[first + 1].count;
      };
      std::size_t sparsest = 0;
      for (std::size_t i = 1; i + 1 < kCells; ++i)
        sparsest = pair_count(i) < pair_count(sparsest) ? i : sparsest;
      if (pair_count(sparsest) >= cells[fullest].count / 4 * 3) break;
      cells[sparsest].absorb(cells[sparsest + 1]);
      cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(sparsest) + 1);
      if (fullest > sparsest) --fullest;
    }
    const Cell upper = cells[fullest].split();
    cells.insert(cells.begin() + static_cast<std::ptrdiff_t>(fullest) + 1, upper);
  }
  return install(cells);
}

std::uint64_t OnlineHistogram::install(std::span<const Cell> cells) {
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < kCells; ++i) {
    cells_->cell[i] = i < cells.size() ? cells[i] : Cell{};
    count += cells_->cell[i].count;
  }
  cells_->until_rebalance = static_cast<std::int64_t>(count / 4);
  return count;
}

/// The range lies within the extremes so far, and leaves out the long samples that carry much of a sum.
void OnlineHistogram::choose_usual_range(Tally& tally, std::uint64_t count) {
  constexpr std::uint64_t kLeastCount = 2048;
  constexpr std::uint64_t kSamplesPerStride = 512;
  constexpr std::uint64_t kLongestStride = 128;
  if (count < kLeastCount) return;
  Nanoseconds median = 0;
  Nanoseconds longest = 0;
  std::uint64_t below = 0;
  for (const Cell& cell : cells_->cell) {
    if (cell.count > 0 && below <= count / 2) median = cell.sum / cell.count;
    below += cell.count;
    longest = std::max(longest, cell.max);
  }
  const Nanoseconds high = std::min({longest, 4 * median + 64, kLongestUsual});
  tally.usual_low = cells_->cell.front().min;
  tally.usual_span = high < tally.usual_low ? 0 : static_cast<std::uint32_t>(high - tally.usual_low + 1);
  cells_->mean_stride = static_cast<std::uint32_t>(std::min(count / kSamplesPerStride, kLongestStride));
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
