#include "compression/flow_counts.hpp"

#include "model/flat_map.hpp"

namespace tracefold {
namespace {

/// A step with a choice has all its counts in its pattern; any other passes on whatever reaches it.
void spread(const FlowNode& node, std::uint32_t location, std::uint64_t entries, NodeFlow& flow) {
  struct Arrival {
    std::uint32_t step;
    std::uint64_t count;
    std::size_t steps_since_choice;
  };
  std::vector<bool> counted(node.steps.size());
  std::vector<Arrival> pending{{0, entries, 0}};
  while (!pending.empty()) {
    const Arrival arrival = pending.back();
    pending.pop_back();
    if (arrival.steps_since_choice > node.steps.size()) throw Error{"a loop has no way out"};
    const Step& step = node.steps[arrival.step];
    const Column& branch = step.branch.at(location);
    std::vector<std::uint64_t> taken(branch.table.size());
    if (branch.pattern.empty()) {
      taken.front() = arrival.count;
    } else if (!counted[arrival.step]) {
      counted[arrival.step] = true;
      tally(branch.pattern, [&taken](std::int64_t pick, std::uint64_t times) {
        if (static_cast<std::size_t>(pick) >= taken.size())
          throw Error{"a branch names an edge that does not exist"};
        taken[static_cast<std::size_t>(pick)] += times;
      });
    }
    for (std::size_t pick = 0; pick < taken.size(); ++pick) {
      const auto edge = static_cast<std::size_t>(branch.table[pick]);
      flow[arrival.step][edge] += taken[pick];
      if (taken[pick] == 0 || step.edges[edge].target == Edge::kReturn) continue;
      pending.push_back({step.edges[edge].target, taken[pick],
                         branch.pattern.empty() ? arrival.steps_since_choice + 1 : 0});
    }
  }
}

}  // namespace

FlowCounts flow_counts(const FoldedTrace& trace, std::uint32_t location) {
  FlowCounts counts(trace.nodes.size());
  std::vector<std::uint64_t> entries(trace.nodes.size());
  entries.front() = 1;
  for (std::size_t id = 0; id < trace.nodes.size(); ++id) {
    const FlowNode& node = trace.nodes[id];
    for (const Step& step : node.steps) counts[id].emplace_back(step.edges.size());
    if (entries[id] == 0) continue;
    spread(node, location, entries[id], counts[id]);
    for (std::size_t step = 1; step < node.steps.size(); ++step) {
      if (node.steps[step].kind != EventKind::Enter) continue;
      for (const std::uint64_t count : counts[id][step]) entries[node.steps[step].callee] += count;
    }
  }
  return counts;
}

std::vector<std::vector<std::uint32_t>> flow_classes(const FoldedTrace& trace) {
  std::vector<std::uint32_t> class_of(trace.members.size());
  std::size_t count = 1;
  for (const FlowNode& node : trace.nodes) {
    for (const Step& step : node.steps) {
      if (step.branch.values.size() == 1 || count == class_of.size()) continue;
      FlatMap<std::uint64_t, std::uint32_t> finer;
      const std::vector<std::uint32_t> choices = trace.choices(step.branch);
      for (std::size_t member = 0; member < class_of.size(); ++member) {
        class_of[member] = finer.find_or_add(std::uint64_t{class_of[member]} << 32U | choices[member],
                                             [&finer] { return static_cast<std::uint32_t>(finer.size()); });
      }
      count = finer.size();
    }
  }
  std::vector<std::vector<std::uint32_t>> classes(count);
  for (std::uint32_t member = 0; member < class_of.size(); ++member)
    classes[class_of[member]].push_back(member);
  return classes;
}

}  // namespace tracefold
