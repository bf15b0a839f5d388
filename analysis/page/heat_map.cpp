#include "analysis/page/heat_map.hpp"

#include <cmath>

namespace tracefold::page {
namespace {

constexpr std::size_t kMostHeatRows = 1024;
constexpr std::size_t kMostHeatColumns = 320;
constexpr std::size_t kMostHeatCells = 160'000;

}  // namespace

HeatMap::HeatMap(std::vector<std::uint32_t> ranks, Nanoseconds from, Nanoseconds to)
    : ranks_{std::move(ranks)},
      group_{(ranks_.size() + kMostHeatRows - 1) / kMostHeatRows},
      rows_{(ranks_.size() + group_ - 1) / group_},
      bins_{TimeBins::over(from, to, std::min(kMostHeatColumns, kMostHeatCells / rows_))},
      cells_(rows_ * bins_.count) {}

void HeatMap::choose(std::uint32_t rank) {
  const auto position = static_cast<std::size_t>(std::ranges::lower_bound(ranks_, rank) - ranks_.begin());
  row_ = &cells_[position / group_ * bins_.count];
}

void HeatMap::write(PageData& data, std::vector<std::string> notes) const {
  data.object("heat");
  data.number("from", bins_.from);
  data.number("width", bins_.width);
  data.number("bins", bins_.count);
  data.array("rows");
  for (std::size_t first = 0; first < ranks_.size(); first += group_)
    data.tuple(ranks_[first], ranks_[std::min(first + group_, ranks_.size()) - 1]);
  data.close();
  // In thousandths, or -1 where nothing ran.
  data.array("mpi");
  for (const Cell& cell : cells_) {
    data.number("", cell.time == 0
                        ? -1
                        : std::lround(1000 * static_cast<double>(cell.mpi) / static_cast<double>(cell.time)));
  }
  data.close();
  for (const auto& [key, member] : {std::pair{"bytes", &Cell::bytes}, std::pair{"calls", &Cell::calls}}) {
    data.array(key);
    for (const Cell& cell : cells_) data.number("", cell.*member);
    data.close();
  }
  if (group_ > 1) notes.push_back("A row is " + std::to_string(group_) + " ranks together.");
  data.texts("notes", notes);
  data.close();
}

}  // namespace tracefold::page
