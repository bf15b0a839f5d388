#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "compression/histogram.hpp"
#include "compression/piece_queue.hpp"

namespace tracefold {

/// Gathers a Histogram in constant time and memory per sample.
///
/// It starts small: it keeps its first samples, and later as many that are picked at random from all.
///
/// If its sum comes to matter, those give the boundaries of cells. From then on, whenever the count has grown
/// by a quarter, overfull cells are split and sparse neighbours joined, so that the cells follow a
/// distribution that drifts. Once there are thousands, most of the usual short samples are only added up, and
/// one in so many stands for them in the cells.
///
/// The count, sum, minimum and maximum stay exact.
class OnlineHistogram {
 public:
  /// What the histograms of one graph share.
  struct Budget {
    std::size_t memory = 0;  ///< Each adds what it newly takes, here or in its finished form.
    Nanoseconds whole = 0;   ///< All their sums.
  };

  void add(Nanoseconds delta, Budget& budget) {
    sum_ += delta;
    if (delta - usual_low_ >= usual_span_ || --until_pick_ == 0) [[unlikely]] {
      add_unusual(delta, budget);
    }
  }
  void add(Nanoseconds delta) {
    Budget unshared;
    add(delta, unshared);
  }

  [[nodiscard]] Histogram finish(std::uint32_t location) const;
  /// finish(0) in two halves, of which the first is quick. That returns the memory that was counted.
  std::size_t save(PieceQueue& out) const;
  static Histogram read(PieceReader& in);
  /// Frees its memory early. Nothing else may be called afterwards.
  void discard() { cells_.reset(); }

 private:
  static constexpr std::size_t kCells = 16;
  static constexpr std::size_t kSamples = 32;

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

  /// A small floating-point number, exact up to 4,095.
  using Sample = std::uint16_t;
  using Samples = std::array<Sample, kSamples>;
  using Bins = std::array<Histogram::Bin, kSamples + 2>;

  static std::span<Histogram::Bin> weigh(const Samples& samples, const Histogram& totals, Bins& bins);
  [[nodiscard]] Histogram totals() const;
  std::span<Histogram::Bin> weigh_cells(Bins& bins) const;
  void add_unusual(Nanoseconds delta, Budget& budget);
  void widen(Nanoseconds delta);
  void grow();
  void place(Nanoseconds delta);
  void rebalance();
  void install(std::span<const Cell> cells);
  void choose_usual_range(std::uint64_t count);

  Nanoseconds sum_ = 0;
  Nanoseconds usual_low_ = UINT64_MAX;  ///< Until there are cells, the minimum.
  std::uint32_t usual_span_ = 0;
  std::uint32_t until_pick_ = 0;
  std::unique_ptr<Cells> cells_;
  // Until there are cells.
  Nanoseconds max_ = 0;
  std::uint64_t count_at_pick_ = 0;
  Samples samples_{};
};

}  // namespace tracefold
