#include "analysis/effort/step_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/effort/spread.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"

namespace tracefold::effort {
namespace {

constexpr std::size_t kTableRows = 8;
constexpr std::size_t kMapRows = 16;
constexpr std::size_t kMapColumns = 64;

char symbol_for(double time, double mean) {
  if (mean == 0) return ' ';
  // Exact ratios such as 1.3 must not fall just short of their digit.
  const double tenths = 10 * (time / mean - 1) + 1e-9;
  if (tenths < 1) return tenths > -1 ? '.' : '-';
  return tenths >= 10 ? '#' : static_cast<char>('0' + static_cast<int>(tenths));
}

}  // namespace

void write_step_table(std::ostream& out, const Effort& effort, const Effort::Region& region) {
  Table table{{"  steps", "mean/step", "max/step", "rank", "imbalance"}};
  for (const Window& window : windows_over(effort.ranges.size(), kTableRows)) {
    const Effort::Range steps = window.steps(effort);
    const Spread spread = spread_of(times_in(region, window), region.is_on_rank);
    const double per_step = 1e-9 / static_cast<double>(steps.size());
    table.push_back({steps.size() == 1 ? fmt::format("  {}", steps.first)
                                       : fmt::format("  {}-{}", steps.first, steps.last),
                     duration_text(spread.mean * per_step), duration_text(spread.max * per_step),
                     spread.max > 0 ? std::to_string(rank_at(effort, spread.holder)) : "-",
                     fmt::format("{:>9}", percent_text(spread.imbalance()))});
  }
  write_table(out, table);
}

void write_step_map(std::ostream& out, const Effort& effort, const Effort::Region& region) {
  const std::vector<Window> groups = windows_over(effort.shown.size(), kMapRows);
  Table table;
  for (const Window& group : groups) {
    const std::uint32_t first = rank_at(effort, group.first);
    const std::uint32_t last = rank_at(effort, group.end - 1);
    table.push_back(
        {first == last ? fmt::format("  rank {}", first) : fmt::format("  ranks {}-{}", first, last), "|"});
  }
  const std::vector<Window> windows = windows_over(effort.ranges.size(), kMapColumns);
  for (const Window& window : windows) {
    const std::vector<Nanoseconds> times = times_in(region, window);
    const double mean = spread_of(times, region.is_on_rank).mean;
    for (std::size_t row = 0; row < groups.size(); ++row) {
      std::optional<Nanoseconds> most;
      for (std::size_t column = groups[row].first; column < groups[row].end; ++column) {
        if (region.is_on_rank[column]) most = std::max(most.value_or(0), times[column]);
      }
      table[row].back() += most ? symbol_for(static_cast<double>(*most), mean) : ' ';
    }
  }
  for (std::vector<std::string>& row : table) row.back() += '|';
  const std::string first = fmt::format(" {} ", effort.ranges.front().first);
  const std::size_t room = windows.size() + 1 - std::min(first.size(), windows.size());
  table.push_back({"step", fmt::format("{}{:>{}}", first, effort.ranges.back().last, room)});
  write_table(out, table);
}

void write_map_legend(std::ostream& out, const Effort& effort) {
  out << "In a map, '.' is within 10% of the mean over ranks, '-' less, '1' to '9' are 10% to 90% more, and "
         "'#' twice or more.\n";
  if (effort.shown.size() > kMapRows) out << "A row shows the slowest of its ranks.\n";
}

}  // namespace tracefold::effort
