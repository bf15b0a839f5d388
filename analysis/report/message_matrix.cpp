#include "analysis/report/message_matrix.hpp"

#include <algorithm>

namespace tracefold::reporting {

void MessageMatrix::add(Cell cell) {
  constexpr std::size_t kLeastBatch = 4096;
  cells_.push_back(cell);
  if (cells_.size() >= std::max(2 * settled_, kLeastBatch)) settle();
}

void MessageMatrix::join() {
  for (Cell& cell : cells_) {
    cell.sender -= cell.sender % ranks_per_block_;
    cell.receiver -= cell.receiver % ranks_per_block_;
  }
  const auto pair_of = [](const Cell& cell) { return std::uint64_t{cell.sender} << 32U | cell.receiver; };
  std::ranges::sort(cells_, {}, pair_of);
  settled_ = 0;
  for (const Cell& cell : cells_) {
    if (settled_ > 0 && pair_of(cells_[settled_ - 1]) == pair_of(cell)) {
      cells_[settled_ - 1].messages += cell.messages;
      cells_[settled_ - 1].bytes += cell.bytes;
    } else {
      cells_[settled_++] = cell;
    }
  }
  cells_.resize(settled_);
}

void MessageMatrix::settle(std::size_t most_cells) {
  for (join(); cells_.size() > std::max<std::size_t>(most_cells, 1); join()) ranks_per_block_ *= 2;
}

MessageMatrix MessageMatrix::in_blocks_of(std::uint32_t ranks) const {
  MessageMatrix coarse;
  // A block that there is already cannot be split.
  coarse.ranks_per_block_ =
      std::max((ranks + ranks_per_block_ - 1) / ranks_per_block_, 1U) * ranks_per_block_;
  for (const Cell& cell : cells_) coarse.add(cell);
  coarse.settle();
  return coarse;
}

}  // namespace tracefold::reporting
