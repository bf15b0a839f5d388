#include "analysis/effort/ranking.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/effort/ledger.hpp"

namespace tracefold::effort {

Nanoseconds sum_of(std::span<const Nanoseconds> times) { return std::reduce(times.begin(), times.end()); }

bool deserves_a_line(std::size_t place, Nanoseconds total, Nanoseconds all) {
  constexpr Nanoseconds kLeastPart = 1000;
  return place < kMostRegions && total > all / kLeastPart;
}

Effort::Region blank_region(const Effort& effort) {
  Effort::Region region;
  region.by_rank.resize(effort.shown.size());
  region.is_on_rank.resize(effort.shown.size(), true);
  region.cells.resize(effort.ranges.size() * effort.shown.size());
  return region;
}

void sum_up(Effort& effort) {
  const auto add = [](std::vector<Nanoseconds>& sums, const std::vector<Nanoseconds>& more) {
    std::ranges::transform(sums, more, sums.begin(), std::plus{});
  };
  effort.whole = blank_region(effort);
  for (Effort::Region& region : effort.regions) {
    region.total = sum_of(region.by_rank);
    effort.whole.total += region.total;
    effort.whole.is_estimate = effort.whole.is_estimate || region.is_estimate;
    add(effort.whole.by_rank, region.by_rank);
    add(effort.whole.cells, region.cells);
  }
  std::erase_if(effort.regions, [](const Effort::Region& region) { return region.total == 0; });
  std::ranges::stable_sort(effort.regions, std::greater{},
                           [](const Effort::Region& region) { return region.key ? region.total : 0; });
  if (effort.phases.size() == 1 && effort.phases.front().marker == kNoPhase) effort.phases.clear();
  std::ranges::stable_sort(effort.phases, std::greater{},
                           [](const Effort::Phase& phase) { return sum_of(phase.by_rank); });
}

}  // namespace tracefold::effort
