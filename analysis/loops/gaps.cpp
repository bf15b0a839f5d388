#include "analysis/loops/gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "analysis/text/places.hpp"
#include "analysis/text/units.hpp"
#include "compression/limits.hpp"
#include "format/tfold/reader.hpp"
#include "model/support/flat_map.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

constexpr std::size_t kMostGaps = 1000;
constexpr std::size_t kMostCallsListed = 200'000;  ///< In all call paths together, for deep recursions.
constexpr std::size_t kMostBytesOfNames = std::size_t{1} << 26U;  ///< Likewise, for long names.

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

/// One histogram of one part. The parts of a file may have the same gap, which is then one for all of them.
struct GapInPart {
  using End = std::tuple<EventKind, RegionId, SiteId>;

  std::uint32_t node;
  End after;
  End before;
  RankList ranks;
  const Histogram& deltas;
  std::uint64_t hash;  ///< Of the call path and all the rest that tells gaps apart.
};

void for_each_gap(const FoldedTrace& trace, const Definitions& definitions,
                  const std::function<void(const GapInPart&)>& visit) {
  std::vector<std::uint64_t> paths{1};
  for (const FlowNode& node : std::span{trace.nodes}.subspan(1))
    paths.push_back(mix_hash(mix_hash(paths[node.parent], 1), node.region));
  const auto end_at = [&trace](const Step& step) {
    return GapInPart::End{step.kind, step.callee == 0 ? kNone : trace.nodes[step.callee].region, step.site};
  };
  for_each_edge(trace, [&](const FlowNode& node, const Step& step, const Edge& edge) {
    for (std::uint32_t group = 0; node.parent != kNone && group < edge.timing.values.size(); ++group) {
      if (edge.timing.values[group].count == 0) continue;
      const auto id = static_cast<std::uint32_t>(&node - trace.nodes.data());
      GapInPart gap{id,
                    end_at(step),
                    end_at(node.steps[edge.target]),
                    edge.timing.values.size() > 1 ? ranks_in(edge.timing, group, definitions) : RankList{},
                    edge.timing.values[group],
                    mix_hash(paths[id], node.site)};
      const auto mix = [&gap](auto... words) {
        ((gap.hash = mix_hash(gap.hash, static_cast<std::uint64_t>(words))), ...);
      };
      std::apply(mix, std::tuple_cat(gap.after, gap.before));
      for (const RankList::Run& run : gap.ranks.runs()) mix(run.first, run.stride, run.count);
      visit(gap);
    }
  });
}

/// Ascending. A file may have millions of gaps, so they are first weighed by their hashes alone.
std::vector<std::uint64_t> hashes_of_longest(const tfold::Reader& file) {
  std::vector<std::pair<std::uint64_t, double>> weights;
  std::size_t joined_size = 0;
  const auto join = [&] {
    std::ranges::sort(weights);
    joined_size = 0;
    for (const auto& [hash, weight] : weights) {
      if (joined_size > 0 && weights[joined_size - 1].first == hash) {
        weights[joined_size - 1].second += weight;
      } else {
        weights[joined_size++] = {hash, weight};
      }
    }
    weights.resize(joined_size);
  };
  for (std::size_t part = 0; part < file.part_count(); ++part) {
    if (weights.size() > 4 * joined_size) join();
    for_each_gap(*file.part_with_histograms(part), file.definitions(), [&weights](const GapInPart& gap) {
      if (gap.deltas.sum > 0) weights.emplace_back(gap.hash, static_cast<double>(gap.deltas.sum));
    });
  }
  join();
  const auto end = weights.begin() + static_cast<std::ptrdiff_t>(std::min(weights.size(), kMostGaps));
  std::nth_element(weights.begin(), end, weights.end(),
                   [](const auto& left, const auto& right) { return left.second > right.second; });
  std::vector<std::uint64_t> hashes;
  std::transform(weights.begin(), end, std::back_inserter(hashes),
                 [](const auto& entry) { return entry.first; });
  std::ranges::sort(hashes);
  return hashes;
}

class GapCollector {
 public:
  GapCollector(const Definitions& definitions, std::vector<std::uint64_t> wanted)
      : definitions_{definitions}, wanted_{std::move(wanted)} {}

  void add(const FoldedTrace& trace) {
    std::vector<PathId> paths(trace.nodes.size(), kNone);
    paths.front() = CallTree::kTop;
    for_each_gap(trace, definitions_, [&](const GapInPart& gap) {
      if (!std::ranges::binary_search(wanted_, gap.hash)) return;
      std::vector<std::uint32_t> missing;
      for (std::uint32_t id = gap.node; paths[id] == kNone; id = trace.nodes[id].parent)
        missing.push_back(id);
      for (auto id = missing.rbegin(); id != missing.rend(); ++id)
        paths[*id] = tree_.child(paths[trace.nodes[*id].parent], trace.nodes[*id].region);
      const Gaps::key_type key{paths[gap.node], trace.nodes[gap.node].site, gap.after, gap.before, gap.ranks};
      auto same = gaps_.upper_bound(key);
      // A histogram holds only so much time.
      if (same == gaps_.begin() || (--same)->first != key || gap.deltas.sum > limits::kSum - same->second.sum)
        same = gaps_.emplace(key, Histogram{});
      same->second.merge(gap.deltas);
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
  using End = GapInPart::End;
  using Gaps = std::multimap<std::tuple<PathId, SiteId, End, End, RankList>, Histogram>;

  [[nodiscard]] std::string text_of(const End& end) const {
    const auto [kind, region, site] = end;
    if (is_operation(kind)) return std::string{schema_of(kind).name};
    return region == kNone ? "" : call_text(definitions_, region, site);
  }

  const Definitions& definitions_;
  std::vector<std::uint64_t> wanted_;
  CallTree tree_;
  Gaps gaps_;
};

}  // namespace

std::vector<Gap> longest_gaps(const tfold::Reader& file) {
  return naming_file(file.path(), [&] {
    GapCollector collector{file.definitions(), hashes_of_longest(file)};
    for (std::size_t part = 0; part < file.part_count(); ++part)
      collector.add(*file.part_with_histograms(part));
    return collector.longest();
  });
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
