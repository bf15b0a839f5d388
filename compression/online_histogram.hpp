#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "compression/histogram.hpp"

namespace tracefold {

/// Gathers a Histogram in constant time and memory per sample.
///
/// The first samples are kept as they are and give the first cell boundaries. From then on, whenever the
/// count has grown by a quarter, overfull cells are split and sparse neighbours joined, so that the cells
/// follow a distribution that drifts.
class OnlineHistogram {
 public:
  void add(Nanoseconds delta) {
    if (!cells_) [[unlikely]] {
      return add_early(delta);
    }
    Cells& cells = *cells_;
    // Four ways twice, without branches: deltas are too noisy to predict.
    const auto floors_passed = [&](std::size_t first, std::size_t stride) {
      const auto passed = [&](std::size_t nth) {
        return static_cast<std::size_t>(delta >= cells.floor[first + nth * stride]);
      };
      return passed(1) + passed(2) + passed(3);
    };
    const std::size_t quarter = 4 * floors_passed(0, 4);
    const std::size_t index = quarter + floors_passed(quarter, 1);
    cells.cell[index].add(delta);
    if (--cells.until_rebalance == 0) [[unlikely]] {
      rebalance();
    }
  }

  [[nodiscard]] Histogram finish(std::uint32_t location) const;

 private:
  static constexpr std::size_t kCells = 16;
  static constexpr std::size_t kEarlySamples = 4 * kCells;

  struct Cell {
    std::uint64_t count = 0;
    Nanoseconds sum = 0;
    Nanoseconds min = UINT64_MAX;
    Nanoseconds max = 0;

    void add(Nanoseconds delta) {
      ++count;
      sum += delta;
      min = delta < min ? delta : min;
      max = delta > max ? delta : max;
    }
    void absorb(const Cell& other);
    /// Moves the samples above the mean to a new cell, as estimated from the mean's place in the range.
    Cell split();
  };
  struct Cells {
    std::uint64_t until_rebalance = 0;
    std::array<Nanoseconds, kCells> floor{};
    std::array<Cell, kCells> cell{};
  };

  void add_early(Nanoseconds delta);
  void rebalance();
  void install(const std::vector<Cell>& cells);

  std::unique_ptr<Cells> cells_;
  std::vector<Nanoseconds> early_;
};

}  // namespace tracefold
