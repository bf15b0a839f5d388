#include <fmt/format.h>

#include "analysis/loops/loop_dump.hpp"
#include "analysis/page/views.hpp"
#include "compression/flow_counts.hpp"

namespace tracefold::page {
namespace {

constexpr std::size_t kMostNests = 16;
constexpr std::size_t kMostLinesOfNest = 1500;
constexpr std::size_t kMostHistogramsOfLine = 8;

void add_histogram(PageData& data, const Definitions& definitions, const LoopLine::Timing& timing) {
  const Histogram& deltas = *timing.deltas;
  data.object();
  data.flag("is_inside", timing.is_inside);
  data.number("count", deltas.count);
  data.number("time", deltas.sum);
  data.number("min", deltas.min);
  data.number("min_rank", definitions.locations[deltas.min_location].rank);
  data.number("max", deltas.max);
  data.number("max_rank", definitions.locations[deltas.max_location].rank);
  data.array("bins");
  for (const Histogram::Bin& bin : deltas.bins) data.tuple(bin.count, bin.mean);
  data.close();
  data.close();
}

/// Returns whether all of it had room.
bool add_lines(PageData& data, const FoldedTrace& trace, const Definitions& definitions,
               std::uint32_t location) {
  constexpr std::array kKinds{"loop", "operation", "call"};
  std::size_t lines = 0;
  bool is_whole = true;
  data.array("lines");
  for_each_loop_line(trace, definitions, location, [&](LoopLine line) {
    if (++lines > kMostLinesOfNest) return is_whole = false;
    // Between the operations of one call, only a clock's rounding passes.
    std::erase_if(line.timings, [](const auto& each) { return each.is_inside && each.deltas->mean() < 1; });
    if (line.timings.size() > kMostHistogramsOfLine) {
      std::ranges::stable_sort(line.timings, std::greater{},
                               [](const auto& each) { return each.deltas->sum; });
      line.timings.resize(kMostHistogramsOfLine);
      is_whole = false;
    }
    data.object();
    data.number("depth", line.depth);
    data.text("kind", kKinds[static_cast<std::size_t>(line.kind)]);
    data.text("text", line.text);
    data.array("histograms");
    for (const LoopLine::Timing& timing : line.timings) add_histogram(data, definitions, timing);
    data.close();
    data.close();
    return true;
  });
  data.close();
  return is_whole;
}

std::string nest_title(const tfold::Reader& file, std::uint32_t part, std::uint32_t location,
                       std::size_t alike) {
  const Location& own = file.definitions().locations[location];
  const bool has_threads = file.definitions().locations.size() > file.definitions().processes.size();
  std::string title = fmt::format("rank {}", own.rank);
  if (has_threads) title += fmt::format(", thread {}", own.thread);
  if (const std::vector<std::uint32_t>& parts = file.parts_of(location); parts.size() > 1)
    title +=
        fmt::format(", stretch {} of {}", std::ranges::find(parts, part) - parts.begin() + 1, parts.size());
  if (alike > 0) title += fmt::format(", and {} more with the same loops", alike);
  return title;
}

}  // namespace

void add_loops(PageData& data, const tfold::Reader& file) {
  std::size_t nests = 0;
  bool is_whole = true;
  data.object("loops");
  data.array("nests");
  for (std::uint32_t part = 0; part < file.part_count() && nests <= kMostNests; ++part) {
    const std::shared_ptr<const FoldedTrace> trace = file.part_with_histograms(part);
    for (const std::vector<std::uint32_t>& alike : flow_classes(*trace)) {
      if (++nests > kMostNests) break;
      const std::uint32_t location = trace->members[alike.front()].location;
      data.object();
      data.text("title", nest_title(file, part, location, alike.size() - 1));
      is_whole &= add_lines(data, *trace, file.definitions(), location);
      data.close();
    }
  }
  data.close();
  std::vector<std::string> notes;
  if (!is_whole || nests > kMostNests) {
    notes.push_back(
        fmt::format("The page has room for {} different nests of {} lines, with {} histograms each. "
                    "'tracefold dump --loops --rank R' shows the rest.",
                    kMostNests, kMostLinesOfNest, kMostHistogramsOfLine));
  }
  data.texts("notes", notes);
  data.close();
}

}  // namespace tracefold::page
