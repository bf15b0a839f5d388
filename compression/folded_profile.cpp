#include "compression/folded_profile.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "compression/field_cursor.hpp"
#include "compression/flow_counts.hpp"

namespace tracefold {
namespace {

/// `totals(id)` gives a node with the figures to use for node `id`.
template <class Totals>
Profile profile_from(const FoldedTrace& trace, std::size_t counter_count, Totals totals) {
  Profile profile{counter_count};
  std::vector<PathId> paths(trace.nodes.size(), CallTree::kTop);
  for (std::size_t id = 1; id < trace.nodes.size(); ++id) {
    const bool is_visited = trace.is_stretch || totals(id).visits > 0;
    paths[id] =
        is_visited ? profile.child(paths[trace.nodes[id].parent], trace.nodes[id].region) : CallTree::kTop;
  }
  std::vector<Nanoseconds> inclusive(trace.nodes.size());
  for (std::size_t id = trace.nodes.size(); id-- > 1;) {
    if (paths[id] == CallTree::kTop) continue;
    const FlowNode& own = totals(id);
    inclusive[id] += own.exclusive;
    inclusive[trace.nodes[id].parent] += inclusive[id];
    profile.totals(paths[id]).add({.visits = own.visits, .inclusive = inclusive[id], .traffic = own.traffic});
    for (std::size_t i = 0; i < own.counters.size(); ++i) profile.counters(paths[id])[i] += own.counters[i];
  }
  return profile;
}

/// The part of `total` for the visits from `from` to `to` of `all`. The parts add up to it exactly.
std::uint64_t share(std::uint64_t total, std::uint64_t from, std::uint64_t to, std::uint64_t all) {
  __extension__ using Wide = unsigned __int128;
  return all == 0 ? 0 : static_cast<std::uint64_t>(Wide{total} * to / all - Wide{total} * from / all);
}

class Dealer {
 public:
  explicit Dealer(const Definitions& definitions) : definitions_{definitions} {}

  FlowNode share_of(const FlowNode& node, const NodeFlow& flow, std::uint32_t location) {
    FlowNode own;
    Nanoseconds binned = 0;
    for (std::size_t index = 0; index < node.steps.size(); ++index) {
      const Step& step = node.steps[index];
      for (std::size_t edge = 0; edge < step.edges.size(); ++edge) {
        for (const Histogram& group : step.edges[edge].timing.values) binned += group.sum;
        if (flow[index][edge] == 0) continue;
        const Histogram& deltas = step.edges[edge].timing.at(location);
        own.exclusive += deal(&deltas, deltas.sum, flow[index][edge], deltas.count);
        if (step.edges[edge].target == Edge::kReturn) own.visits += flow[index][edge];
      }
      const std::uint64_t visits = std::reduce(flow[index].begin(), flow[index].end());
      if (is_operation(step.kind) && visits > 0) add_traffic(step, visits, location, own.traffic);
    }
    // Histograms that were rebuilt from rounded timestamps do not add up to the true total.
    if (binned != node.exclusive) {
      own.exclusive = binned == 0 ? deal(&node.exclusive, node.exclusive, own.visits, node.visits)
                                  : deal(&node.exclusive, node.exclusive, own.exclusive, binned);
    }
    for (const std::uint64_t& total : node.counters)
      own.counters.push_back(deal(&total, total, own.visits, node.visits));
    return own;
  }

 private:
  std::uint64_t deal(const void* source, std::uint64_t total, std::uint64_t visits, std::uint64_t all) {
    const std::uint64_t after = dealt_[source] += visits;
    return share(total, after - visits, after, all);
  }

  void add_traffic(const Step& step, std::uint64_t visits, std::uint32_t location, Traffic& traffic) const {
    RequestSteps requests;
    FieldCursor{step, definitions_, location}.skip(visits, requests, FieldCursor::Detail::Traffic,
                                                   [&traffic](const Event& operation, std::uint64_t times) {
                                                     Traffic once;
                                                     once.add(operation);
                                                     for (std::size_t kind = 0; kind < Traffic::kKinds;
                                                          ++kind)
                                                       traffic.bytes[kind] += once.bytes[kind] * times;
                                                   });
  }

  const Definitions& definitions_;
  std::map<const void*, std::uint64_t> dealt_;  ///< The visits that have had their part of each total.
};

void count_annotations(const FoldedTrace& trace, const Definitions& definitions, std::uint32_t location,
                       Profile& profile) {
  const auto has_any = [](const FlowNode& node) {
    return std::ranges::any_of(node.steps, is_annotation, &Step::kind);
  };
  if (std::ranges::none_of(trace.nodes, has_any)) return;
  const FlowCounts counts = flow_counts(trace, location);
  for (std::size_t id = 1; id < counts.size(); ++id) {
    for (std::size_t index = 0; index < counts[id].size(); ++index) {
      const Step& step = trace.nodes[id].steps[index];
      const std::uint64_t visits = std::reduce(counts[id][index].begin(), counts[id][index].end());
      if (!is_annotation(step.kind) || visits == 0) continue;
      std::vector<RegionId> regions;
      for (std::size_t node = id; node != 0; node = trace.nodes[node].parent)
        regions.push_back(trace.nodes[node].region);
      PathId path = CallTree::kTop;
      for (auto region = regions.rbegin(); region != regions.rend(); ++region)
        path = profile.child(path, *region);
      RequestSteps requests;
      FieldCursor{step, definitions, location}.skip(visits, requests, FieldCursor::Detail::Traffic,
                                                    [&](const Event& operation, std::uint64_t times) {
                                                      profile.annotations().count(path, operation, times);
                                                    });
    }
  }
}

}  // namespace

Profile profile_of(const FoldedTrace& trace, std::size_t counter_count) {
  return profile_from(trace, counter_count,
                      [&trace](std::size_t id) -> const FlowNode& { return trace.nodes[id]; });
}

void add_location_profiles(const FoldedTrace& trace, const Definitions& definitions,
                           std::span<Profile> profiles) {
  const std::size_t counters = definitions.counters.size();
  for (const auto& member : trace.members)
    count_annotations(trace, definitions, member.location, profiles[member.location]);
  if (trace.members.size() == 1)
    return profiles[trace.members.front().location].add(profile_of(trace, counters));
  Dealer dealer{definitions};
  for (const auto& [location, events] : trace.members) {
    const FlowCounts counts = flow_counts(trace, location);
    std::vector<FlowNode> own;
    own.reserve(counts.size());
    for (std::size_t id = 0; id < counts.size(); ++id)
      own.push_back(dealer.share_of(trace.nodes[id], counts[id], location));
    profiles[location].add(
        profile_from(trace, counters, [&own](std::size_t id) -> const FlowNode& { return own[id]; }));
  }
}

}  // namespace tracefold
