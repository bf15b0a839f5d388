#include "compression/online_histogram.hpp"

#include <algorithm>
#include <iterator>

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

void OnlineHistogram::add_early(Nanoseconds delta) {
  early_.push_back(delta);
  if (early_.size() < kEarlySamples) return;
  std::ranges::sort(early_);
  std::vector<Cell> cells;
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
    cells_->floor[i] = cells_->cell[i].min;
    count += cells_->cell[i].count;
  }
  cells_->until_rebalance = count / 4;
}

Histogram OnlineHistogram::finish(std::uint32_t location) const {
  Histogram result;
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
  result.count = all.count;
  result.sum = all.sum;
  result.min = std::min(all.min, all.max);
  result.max = all.max;
  result.min_location = result.max_location = location;
  result.balance();
  return result;
}

}  // namespace tracefold
