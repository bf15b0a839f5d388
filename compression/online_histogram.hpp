#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "compression/histogram.hpp"
#include "compression/piece_queue.hpp"

namespace tracefold {

/// Gathers a Histogram in constant time and memory per sample.
///
/// The first samples are kept as they are and give the first cell boundaries. From then on, whenever the
/// count has grown by a quarter, overfull cells are split and sparse neighbours joined, so that the cells
/// follow a distribution that drifts.
///
/// Once there are thousands, most of the usual short samples are only added up, and one in so many stands for
/// them in the cells. The count, sum, minimum and maximum stay exact.
class OnlineHistogram {
 public:
  /// Adds to `memory` what it newly takes beyond its first few samples.
  void add(Nanoseconds delta, std::size_t& memory) {
    sum_ += delta;
    if (delta - usual_low_ >= usual_span_ || --until_pick_ == 0) [[unlikely]] {
      place(delta, memory);
    }
  }
  void add(Nanoseconds delta) {
    std::size_t uncounted = 0;
    add(delta, uncounted);
  }

  [[nodiscard]] Histogram finish(std::uint32_t location) const;
  /// finish(0) in two halves, of which the first is quick. That returns the memory that was counted.
  std::size_t save(PieceQueue& out) const;
  static Histogram read(PieceReader& in);

 private:
  static constexpr std::size_t kCells = 16;
  static constexpr std::size_t kEarlySamples = 4 * kCells;

  struct Cell {
    std::uint64_t count = 0;
    Nanoseconds sum = 0;
    Nanoseconds min = UINT64_MAX;
    Nanoseconds max = 0;

    void add(Nanoseconds delta, std::uint64_t times = 1) {
      count += times;
      sum += times * delta;
      min = delta < min ? delta : min;
      max = delta > max ? delta : max;
    }
    void absorb(const Cell& other);
    /// Moves the samples above the mean to a new cell, as estimated from the mean's place in the range.
    Cell split();
  };
  struct Cells {
    std::int64_t until_rebalance = 0;
    std::uint32_t mean_stride = 1;
    std::uint32_t stride = 1;  ///< How many usual samples the next pick stands for.
    std::array<Cell, kCells> cell{};
  };

  static constexpr std::size_t kFirstSamples = 4;
  /// The rest is within what the caller counts for the finished form, which comes only once this is gone.
  static constexpr std::size_t kGrownMemory = sizeof(Cells) / 4 * 3;

  [[nodiscard]] Histogram unbalanced() const;
  void place(Nanoseconds delta, std::size_t& memory);
  void add_early(Nanoseconds delta, std::size_t& memory);
  void rebalance();
  void install(const std::vector<Cell>& cells);
  void choose_usual_range(std::uint64_t count);

  Nanoseconds sum_ = 0;
  Nanoseconds usual_low_ = 0;
  std::uint32_t usual_span_ = 0;
  std::uint32_t until_pick_ = 1;
  std::unique_ptr<Cells> cells_;
  std::vector<Nanoseconds> early_;
};

}  // namespace tracefold
