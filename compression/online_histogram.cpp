#include "compression/online_histogram.hpp"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "compression/histogram_samples.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold {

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
    samples_[count] = sampled::sample_of(delta);
    budget.memory += count < Histogram::kBins ? sizeof(Histogram::Bin) : 0;
    if (++tally.count_at_pick < kSamples) return;
  }
  tally.usual_span =
      static_cast<std::uint32_t>(std::min<Nanoseconds>(tally.max - tally.usual_low, UINT32_MAX - 1) + 1);
  if (tally.until_pick != 0 && --tally.until_pick != 0) return;

  const std::uint64_t luck = mix_hash(count, tally.sum);
  if (count >= kSamples) samples_[(luck >> 32U) % kSamples] = sampled::sample_of(delta);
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
  const Nanoseconds high = std::min({longest, 4 * median + 64, sampled::kLongestUsual});
  tally.usual_low = cells_->cell.front().min;
  tally.usual_span = high < tally.usual_low ? 0 : static_cast<std::uint32_t>(high - tally.usual_low + 1);
  cells_->mean_stride = static_cast<std::uint32_t>(std::min(count / kSamplesPerStride, kLongestStride));
}

}  // namespace tracefold
