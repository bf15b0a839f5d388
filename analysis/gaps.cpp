#include "analysis/gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/units.hpp"
#include "format/tfold/reader.hpp"
#include "model/text.hpp"

namespace tracefold {
namespace {

constexpr std::size_t kMostGaps = 1000;
constexpr std::size_t kMostCallsListed = 200'000;  ///< In all call paths together, for deep recursions.
constexpr std::size_t kMostBytesOfNames = std::size_t{1} << 28U;  ///< Likewise, for long names.

RankList ranks_in(const Variants<Histogram>& timing, std::uint32_t group, const Definitions& definitions) {
  RankList ranks;
  for (const auto& run : timing.runs) {
    for (std::uint32_t location = run.first; run.variant == group && location < run.end; ++location) {
      const std::uint32_t rank = definitions.locations[location].rank;
      if (ranks.empty() || ranks.runs().back().last() != rank) ranks.push_back(rank);
    }
  }
  return ranks;
}

/// The parts of a file may have the same gap, which is then one for all of them.
class GapCollector {
 public:
  explicit GapCollector(const Definitions& definitions) : definitions_{definitions} {}

  void add(const FoldedTrace& trace) {
    std::vector<PathId> paths{CallTree::kTop};
    for (const FlowNode& node : std::span{trace.nodes}.subspan(1))
      paths.push_back(tree_.child(paths[node.parent], node.region));
    const auto end_at = [&trace](const Step& step) {
      return End{step.kind, step.callee == 0 ? kNone : trace.nodes[step.callee].region, step.site};
    };
    for_each_edge(trace, [&](const FlowNode& node, const Step& step, const Edge& edge) {
      for (std::uint32_t group = 0; node.parent != kNone && group < edge.timing.values.size(); ++group) {
        if (edge.timing.values[group].count == 0) continue;
        gaps_[{paths[static_cast<std::size_t>(&node - trace.nodes.data())], node.site, end_at(step),
               end_at(node.steps[edge.target]),
               edge.timing.values.size() > 1 ? ranks_in(edge.timing, group, definitions_) : RankList{}}]
            .merge(edge.timing.values[group]);
      }
    });
  }

  [[nodiscard]] std::vector<Gap> longest() const {
    std::vector<const Gaps::value_type*> order;
    for (const auto& entry : gaps_) {
      if (entry.second.sum > 0) order.push_back(&entry);
    }
    std::ranges::stable_sort(order, std::greater{}, [](const auto* entry) { return entry->second.sum; });
    std::vector<Gap> gaps;
    std::size_t calls = 0;
    std::size_t bytes = 0;
    for (const auto* entry : std::span{order}.first(std::min(order.size(), kMostGaps))) {
      const auto& [last_call, site, after, before, ranks] = entry->first;
      Gap& gap = gaps.emplace_back(Gap{{}, site, text_of(after), text_of(before), ranks, entry->second});
      for (PathId path = last_call; path != CallTree::kTop; path = tree_[path].parent)
        gap.callpath.push_back(tree_[path].region);
      std::ranges::reverse(gap.callpath);
      calls += gap.callpath.size();
      bytes += gap.after.size() + gap.before.size() + definitions_.sites[site].to_string().size();
      for (const RegionId region : gap.callpath) bytes += definitions_.regions[region].name.size();
      if (bytes > kMostBytesOfNames) gaps.pop_back();
      if (calls > kMostCallsListed || bytes > kMostBytesOfNames) break;
    }
    return gaps;
  }

 private:
  using End = std::tuple<EventKind, RegionId, SiteId>;
  using Gaps = std::map<std::tuple<PathId, SiteId, End, End, RankList>, Histogram>;

  [[nodiscard]] std::string text_of(const End& end) const {
    const auto [kind, region, site] = end;
    if (is_operation(kind)) return std::string{schema_of(kind).name};
    return region == kNone ? "" : call_text(definitions_, region, site);
  }

  const Definitions& definitions_;
  CallTree tree_;
  Gaps gaps_;
};

}  // namespace

std::vector<Gap> longest_gaps(const tfold::Reader& file) {
  GapCollector collector{file.definitions()};
  naming_file(file.path(), [&] {
    for (std::size_t part = 0; part < file.part_count(); ++part)
      collector.add(*file.part_with_histograms(part));
  });
  return collector.longest();
}

std::string call_text(const Definitions& definitions, RegionId region, SiteId site) {
  Site place = definitions.sites[site];
  place.file = place.file.substr(place.file.rfind('/') + 1);
  const std::string& name = definitions.regions[region].name;
  return place.module.empty() ? name : name + " at " + place.to_string();
}

std::string histogram_text(const Definitions& definitions, const Histogram& deltas) {
  std::string text = fmt::format("{} x {}", count_text(deltas.count), duration_text(deltas.mean() / 1e9));
  if (deltas.min == deltas.max) return text;
  text += fmt::format(", min {} (rank {}), max {} (rank {})", duration_text(to_seconds(deltas.min)),
                      definitions.locations[deltas.min_location].rank, duration_text(to_seconds(deltas.max)),
                      definitions.locations[deltas.max_location].rank);
  std::vector<std::string> means;
  means.reserve(deltas.bins.size());
  for (const Histogram::Bin& bin : deltas.bins) means.push_back(duration_text(to_seconds(bin.mean)));
  // A unit stands once, after the last mean that has it.
  const auto unit_of = [](const std::string& mean) { return mean.substr(mean.find(' ')); };
  for (std::size_t bin = 0; bin + 1 < means.size(); ++bin) {
    if (unit_of(means[bin]) == unit_of(means[bin + 1])) means[bin].resize(means[bin].find(' '));
  }
  return deltas.count > 2 ? text + ", bins " + joined(means, "|") : text;
}

}  // namespace tracefold
