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

  /// All that most samples need to read. A caller may work on a copy, and put it back for the other
  /// functions.
  struct Tally {
    Nanoseconds sum = 0;
    Nanoseconds usual_low = UINT64_MAX;  ///< Until there are cells, the minimum.
    std::uint32_t usual_span = 0;
    std::uint32_t until_pick = 0;
    // Until there are cells.
    Nanoseconds max = 0;
    std::uint64_t count_at_pick = 0;

    /// If false, add_unusual() has to follow.
    bool add(Nanoseconds delta) {
      sum += delta;
      return delta - usual_low < usual_span && --until_pick != 0;
    }
  };

  Tally& tally() { return tally_; }
  void add_unusual(Tally& tally, Nanoseconds delta, Budget& budget);
  void add(Nanoseconds delta) {
    Budget unshared;
    if (!tally_.add(delta)) add_unusual(tally_, delta, unshared);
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
  /// As the count at the next pick.
  static constexpr std::uint64_t kHasCells = UINT64_MAX;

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
  static std::span<Histogram::Bin> choose(const Samples& samples, const Histogram& totals, Bins& bins);
  [[nodiscard]] Histogram totals() const;
  std::span<Histogram::Bin> weigh_cells(Bins& bins) const;
  void grow(Tally& tally);
  void place(Tally& tally, Nanoseconds delta);
  // These two return the count.
  std::uint64_t rebalance();
  std::uint64_t install(std::span<const Cell> cells);
  void choose_usual_range(Tally& tally, std::uint64_t count);

  Tally tally_;
  std::unique_ptr<Cells> cells_;
  Samples samples_{};
};

}  // namespace tracefold
