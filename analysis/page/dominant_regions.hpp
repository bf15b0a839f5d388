// Reduces a thread's events to the region that has the most time in each bin.
#pragma once

#include <vector>

#include "analysis/page/page_data.hpp"
#include "analysis/page/time_bins.hpp"

namespace tracefold::page {

/// Writes pairs into an open array: a number of bins, and their region or -1 for none.
class DominantRegions {
 public:
  DominantRegions(PageData& data, const TimeBins& bins) : data_{data}, bins_{bins} {}

  /// Each span starts where the one before ends.
  void add(Nanoseconds start, Nanoseconds end, std::uint32_t region);
  void finish();

 private:
  void end_bin();
  void end_run();

  PageData& data_;
  const TimeBins& bins_;
  std::size_t bin_ = 0;
  std::vector<Nanoseconds> times_;   ///< In that bin, by region.
  std::vector<std::uint32_t> seen_;  ///< The regions that have any.
  std::int64_t run_region_ = -1;
  std::size_t run_start_ = 0;
};

}  // namespace tracefold::page
