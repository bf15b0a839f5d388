// What each rank, or each group of ranks, did in each bin of time.
#pragma once

#include <vector>

#include "analysis/page/page_data.hpp"
#include "analysis/page/time_bins.hpp"

namespace tracefold::page {

class HeatMap {
 public:
  /// `ranks` ascend.
  HeatMap(std::vector<std::uint32_t> ranks, Nanoseconds from, Nanoseconds to);

  /// For the calls that follow.
  void choose(std::uint32_t rank);
  void add_time(Nanoseconds start, Nanoseconds end, bool is_mpi) {
    bins_.spread(start, end, [&](std::size_t bin, Nanoseconds time) {
      row_[bin].time += time;
      row_[bin].mpi += is_mpi ? time : 0;
    });
  }
  void add_call(Nanoseconds time) { ++row_[bins_.index_of(time)].calls; }
  void add_sent(Nanoseconds time, std::uint64_t bytes) { row_[bins_.index_of(time)].bytes += bytes; }

  void write(PageData& data, std::vector<std::string> notes) const;

 private:
  struct Cell {
    Nanoseconds time = 0;  ///< In which its threads ran.
    Nanoseconds mpi = 0;
    std::uint64_t bytes = 0;
    std::uint64_t calls = 0;
  };

  std::vector<std::uint32_t> ranks_;
  std::size_t group_;
  std::size_t rows_;
  TimeBins bins_;
  std::vector<Cell> cells_;
  Cell* row_ = nullptr;
};

}  // namespace tracefold::page
