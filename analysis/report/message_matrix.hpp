// Who sent how much to whom.
#pragma once

#include <cstdint>
#include <vector>

namespace tracefold::reporting {

/// Holds only the pairs that have messages. Where those are too many, a cell stands for a block of ranks.
class MessageMatrix {
 public:
  struct Cell {
    // World ranks; of a block, its first.
    std::uint32_t sender = 0;
    std::uint32_t receiver = 0;
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
    bool operator==(const Cell&) const = default;
  };
  static constexpr std::size_t kMostCells = std::size_t{1} << 22U;

  /// Call settle() after the last.
  void add(Cell cell);
  /// Joins equal pairs, and doubles the blocks until at most `most_cells` are left.
  void settle(std::size_t most_cells = kMostCells);
  /// With blocks of at least that many ranks.
  [[nodiscard]] MessageMatrix in_blocks_of(std::uint32_t ranks) const;

  /// By sender, then receiver.
  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }
  [[nodiscard]] std::uint32_t ranks_per_block() const { return ranks_per_block_; }

 private:
  void join();

  std::vector<Cell> cells_;
  std::uint32_t ranks_per_block_ = 1;
  std::size_t settled_ = 0;
};

}  // namespace tracefold::reporting
