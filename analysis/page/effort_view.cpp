#include "analysis/explain/analysis.hpp"
#include "analysis/page/views.hpp"

namespace tracefold::page {
namespace {

constexpr std::size_t kMostEffortCells = 400'000;
constexpr std::size_t kMostEffortRegions = 8;

void add_effort_region(PageData& data, std::string_view name, const Effort::Region& region) {
  data.object();
  data.text("name", name);
  data.numbers("cells", region.cells);
  data.close();
}

}  // namespace

void add_effort(PageData& data, const Analysis& analysis) {
  if (!analysis.waits) return data.needs("effort", "This needs measured timestamps, as the timeline does.");
  const Effort& effort = *analysis.effort;
  const std::size_t cells = effort.whole.cells.size();
  if (cells == 0)
    return data.needs("effort",
                      "This needs steps: a loop around MPI calls, or calls of tracefold_progress().");
  if (cells > kMostEffortCells)
    return data.needs("effort",
                      "The run has too many ranks for this view. 'tracefold analyze' has the figures.");
  data.object("effort");
  data.array("ranks");
  for (const std::uint32_t place : effort.shown)
    data.tuple(effort.ranks[place].rank, effort.ranks[place].steps);
  data.close();
  data.array("ranges");
  for (const auto& [first, last] : effort.ranges) data.tuple(first, last);
  data.close();
  data.array("regions");
  add_effort_region(data, "the whole step", effort.whole);
  const std::size_t shown =
      std::min({effort.regions.size(), kMostEffortRegions, (kMostEffortCells / cells) - 1});
  for (const Effort::Region& region : std::span{effort.regions}.first(shown)) {
    if (region.key && region.cells.size() == cells)
      add_effort_region(data, effort::region_text(analysis.definitions, *region.key), region);
  }
  data.close();
  std::vector<std::string> notes;
  if (effort.shown.size() < effort.ranks.size())
    notes.emplace_back("Only the ranks that share these steps are shown.");
  if (!effort.is_in_step)
    notes.emplace_back("Steps with equal numbers need not belong together on different ranks.");
  data.texts("notes", notes);
  data.close();
}

}  // namespace tracefold::page
