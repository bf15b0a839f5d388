#include "analysis/effort/spread.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tracefold::effort {

Spread spread_of(std::span<const Nanoseconds> times, const std::vector<bool>& counts) {
  Spread spread;
  for (std::size_t place = 0; place < times.size(); ++place) {
    if (!counts.empty() && !counts[place]) continue;
    const auto time = static_cast<double>(times[place]);
    if (spread.count++ == 0 || time > spread.max) {
      spread.max = time;
      spread.holder = place;
    }
    spread.mean += time;
  }
  if (spread.count > 0) spread.mean = std::min(spread.mean / static_cast<double>(spread.count), spread.max);
  return spread;
}

std::vector<Window> windows_over(std::size_t ranges, std::size_t most) {
  std::vector<Window> windows(std::min(ranges, most));
  for (std::size_t index = 0; index < windows.size(); ++index)
    windows[index] = {ranges * index / windows.size(), ranges * (index + 1) / windows.size()};
  return windows;
}

std::vector<Nanoseconds> times_in(const Effort::Region& region, Window window) {
  std::vector<Nanoseconds> times(region.by_rank.size());
  for (std::size_t range = window.first; range < window.end; ++range) {
    for (std::size_t column = 0; column < times.size(); ++column)
      times[column] += region.cells[range * times.size() + column];
  }
  return times;
}

double loss_of(const Effort::Region& region) {
  const std::size_t columns = region.by_rank.size();
  double loss = 0;
  for (std::size_t first = 0; first < region.cells.size(); first += columns)
    loss += spread_of(std::span{region.cells}.subspan(first, columns), region.is_on_rank).loss();
  return loss;
}

std::string steps_text(Effort::Range steps) {
  return steps.size() == 1 ? fmt::format("step {}", steps.first)
                           : fmt::format("steps {}-{}", steps.first, steps.last);
}

std::string percent_text(double share) { return fmt::format("{:.0f}%", 100 * share); }

}  // namespace tracefold::effort
