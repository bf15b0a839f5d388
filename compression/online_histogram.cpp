#include "compression/online_histogram.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "model/flat_map.hpp"

namespace tracefold {
namespace {

constexpr Nanoseconds kLongestUsual = 2000;

__extension__ using Wide = unsigned __int128;

bool is_possible(const Histogram& histogram) {
  if (histogram.count == 0) return histogram.sum == 0 && histogram.min == 0 && histogram.max == 0;
  const Wide others = histogram.count - 1;
  return histogram.min <= histogram.max && histogram.max <= INT64_MAX &&
         others * histogram.min + histogram.max <= histogram.sum &&
         histogram.sum <= others * histogram.max + histogram.min;
}

/// Picks give the short bins' means only roughly, and the exact sum says by how much they are off.
void fit_to_sum(Histogram& histogram) {
  auto missing = static_cast<double>(histogram.sum);
  double above_min = 0;
  for (const Histogram::Bin& bin : histogram.bins) {
    missing -= static_cast<double>(bin.count) * static_cast<double>(bin.mean);
    if (bin.mean <= kLongestUsual) above_min += static_cast<double>(bin.count * (bin.mean - histogram.min));
  }
  if (above_min == 0) return;
  const double factor = std::clamp(1 + missing / above_min, 0.5, 2.0);
  for (Histogram::Bin& bin : histogram.bins) {
    if (bin.mean > kLongestUsual) continue;
    bin.mean = histogram.min +
               static_cast<Nanoseconds>(std::llround(static_cast<double>(bin.mean - histogram.min) * factor));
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

void OnlineHistogram::place(Nanoseconds delta, std::size_t& memory) {
  if (!cells_) return add_early(delta, memory);
  Cells& cells = *cells_;
  std::uint32_t times = 1;
  if (until_pick_ == 0) {
    // A fixed stride would pick the same passes of any loop whose length it divides.
    const auto jitter = static_cast<std::uint32_t>(mix_hash(0, sum_) >> 48U) * cells.mean_stride >> 16U;
    until_pick_ = cells.mean_stride / 2 + jitter + 1;
    times = std::exchange(cells.stride, until_pick_);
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
  if (cells.until_rebalance <= 0) rebalance();
}

void OnlineHistogram::add_early(Nanoseconds delta, std::size_t& memory) {
  if (early_.empty()) early_.reserve(kFirstSamples);
  if (early_.size() == kFirstSamples) {
    // The edges of a loop grow in step. Blocks of the cells' size serve again, and smaller ones would not.
    early_.reserve(std::max(kEarlySamples, sizeof(Cells) / sizeof delta));
    memory += kGrownMemory;
  }
  early_.push_back(delta);
  if (early_.size() < kEarlySamples) return;
  std::ranges::sort(early_);
  std::vector<Cell> cells;
  cells.reserve(kCells);
  for (const Nanoseconds sample : early_) {
    if (cells.empty() || (cells.back().count >= kEarlySamples / kCells && sample > cells.back().max))
      cells.emplace_back();
    cells.back().add(sample);
  }
  early_ = std::vector<Nanoseconds>{};
  cells_ = std::make_unique<Cells>();
  install(cells);
}

void OnlineHistogram::rebalance() {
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
  install(cells);
}

void OnlineHistogram::install(const std::vector<Cell>& cells) {
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < kCells; ++i) {
    cells_->cell[i] = i < cells.size() ? cells[i] : Cell{};
    count += cells_->cell[i].count;
  }
  cells_->until_rebalance = static_cast<std::int64_t>(count / 4);
  choose_usual_range(count);
}

/// The range lies within the extremes so far, and leaves out the long samples that carry much of a sum.
void OnlineHistogram::choose_usual_range(std::uint64_t count) {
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
  usual_low_ = cells_->cell.front().min;
  usual_span_ = high < usual_low_ ? 0 : static_cast<std::uint32_t>(high - usual_low_ + 1);
  cells_->mean_stride = static_cast<std::uint32_t>(std::min(count / kSamplesPerStride, kLongestStride));
}

Histogram OnlineHistogram::unbalanced() const {
  Histogram result;
  result.bins.reserve(cells_ ? kCells : early_.size());
  Cell all;
  for (const Nanoseconds sample : early_) {
    all.add(sample);
    result.bins.push_back({1, sample});
  }
  for (std::size_t i = 0; cells_ && i < kCells; ++i) {
    const Cell& cell = cells_->cell[i];
    all.absorb(cell);
    if (cell.count > 0) result.bins.push_back({cell.count, (cell.sum + cell.count / 2) / cell.count});
  }
  // The usual samples since the last pick are few, and are taken for the median.
  const std::uint64_t unpicked = cells_ ? cells_->stride - until_pick_ : 0;
  if (unpicked > 0) result.bins[result.bins.size() / 2].count += unpicked;
  result.count = all.count + unpicked;
  result.sum = sum_;
  result.min = std::min(all.min, all.max);
  result.max = all.max;
  if (cells_ && cells_->mean_stride > 1) fit_to_sum(result);
  return result;
}

Histogram OnlineHistogram::finish(std::uint32_t location) const {
  Histogram result = unbalanced();
  result.min_location = result.max_location = location;
  result.balance();
  return result;
}

std::size_t OnlineHistogram::save(PieceQueue& out) const {
  const Histogram all = unbalanced();
  for (const std::uint64_t number : {all.count, all.sum, all.min, all.max, std::uint64_t{all.bins.size()}})
    out.number(number);
  for (const Histogram::Bin& bin : all.bins) {
    out.number(bin.count);
    out.number(bin.mean);
  }
  return all.count > kFirstSamples ? kGrownMemory : 0;
}

Histogram OnlineHistogram::read(PieceReader& in) {
  Histogram result{in.number(), in.number(), in.number(), in.number()};
  result.bins.resize(in.index(kEarlySamples + 1, "a count of bins"));
  Wide binned = 0;
  for (Histogram::Bin& bin : result.bins) {
    bin = {in.number(), std::min(in.number(), result.max)};
    binned += bin.count;
  }
  if (binned != result.count || !is_possible(result)) throw Error{"a histogram is malformed"};
  result.balance();
  return result;
}

}  // namespace tracefold
