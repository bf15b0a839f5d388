#include "analysis/page/dominant_regions.hpp"

namespace tracefold::page {

void DominantRegions::add(Nanoseconds start, Nanoseconds end, std::uint32_t region) {
  if (region >= times_.size()) times_.resize(region + 1);
  bins_.spread(start, end, [&](std::size_t bin, Nanoseconds time) {
    if (bin != bin_) end_bin();
    bin_ = bin;
    if (times_[region] == 0) seen_.push_back(region);
    times_[region] += time;
  });
}

void DominantRegions::finish() {
  end_bin();
  ++bin_;
  end_run();
}

void DominantRegions::end_bin() {
  if (seen_.empty()) return;
  const std::uint32_t most = std::ranges::max(seen_, {}, [this](std::uint32_t each) { return times_[each]; });
  for (const std::uint32_t region : seen_) times_[region] = 0;
  seen_.clear();
  if (most == run_region_) return;
  end_run();
  run_region_ = most;
}

void DominantRegions::end_run() {
  data_.number("", bin_ - run_start_);
  run_start_ = bin_;
  data_.number("", run_region_);
}

}  // namespace tracefold::page
