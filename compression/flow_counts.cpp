#include "compression/flow_counts.hpp"

#include "compression/limits.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold {
namespace {

/// Counts one location's way through a node, and makes sure that it is one: each step is left as often as it
/// is reached, and the edges that are taken last lead out of the node. Then a walk uses up all patterns.
class NodeCounter {
 public:
  explicit NodeCounter(std::uint32_t location) : location_{location} {}

  void count(const FlowNode& node, std::uint64_t entries, NodeFlow& flow) {
    states_.assign(node.steps.size(), {});
    reached_.assign(1, 0);
    states_.front() = {.arrivals = entries, .is_reached = true};
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows
    for (std::size_t next = 0; next < reached_.size(); ++next)
      count_choices(node.steps[reached_[next]], states_[reached_[next]], flow[reached_[next]]);
    pass_on(node, flow);
    for (const std::uint32_t step : reached_) {
      const State& state = states_[step];
      if (state.last_comers != 0) throw Error{"a loop has no way out"};
      if (state.arrivals != state.departures) throw Error{"a step is not left as often as it is reached"};
    }
  }

 private:
  struct State {
    std::uint64_t arrivals = 0;
    std::uint64_t departures = 0;
    std::size_t last_edge = 0;
    std::uint32_t last_comers = 0;  ///< The steps whose last edge leads here, and that have not passed on.
    bool is_reached = false;
  };

  void arrive(std::uint32_t target, std::uint64_t count) {
    if (target == Edge::kReturn) return;
    states_[target].arrivals = limits::add_events(states_[target].arrivals, count);
    if (!std::exchange(states_[target].is_reached, true)) reached_.push_back(target);
  }

  /// A step with a choice has all its counts in its pattern.
  void count_choices(const Step& step, State& state, std::vector<std::uint64_t>& flow) {
    const Column& branch = step.branch.at(location_);
    std::size_t last_pick = 0;
    taken_.assign(branch.table.size(), 0);
    if (!branch.pattern.empty()) {
      tally(branch.pattern, [this, &last_pick](std::int64_t pick, std::uint64_t times) {
        last_pick = static_cast<std::size_t>(pick);
        if (last_pick >= taken_.size()) throw Error{"a branch names an edge that does not exist"};
        taken_[last_pick] += times;
      });
    }
    for (std::size_t pick = 0; pick < taken_.size(); ++pick) {
      if (taken_[pick] == 0 && pick != last_pick) throw Error{"a branch lists an edge that it never takes"};
      const auto edge = static_cast<std::size_t>(branch.table[pick]);
      flow[edge] += taken_[pick];
      state.departures += taken_[pick];
      arrive(step.edges[edge].target, taken_[pick]);
    }
    state.last_edge = static_cast<std::size_t>(branch.table[last_pick]);
    if (const std::uint32_t target = step.edges[state.last_edge].target; target != Edge::kReturn)
      ++states_[target].last_comers;
  }

  /// Any other step passes on whatever reaches it, once that is known.
  void pass_on(const FlowNode& node, NodeFlow& flow) {
    ready_.clear();
    for (const std::uint32_t step : reached_) {
      if (states_[step].last_comers == 0) ready_.push_back(step);
    }
    while (!ready_.empty()) {
      const std::uint32_t step = ready_.back();
      ready_.pop_back();
      State& state = states_[step];
      const std::uint32_t target = node.steps[step].edges[state.last_edge].target;
      if (state.departures == 0)
        arrive(target, flow[step][state.last_edge] = state.departures = state.arrivals);
      if (target != Edge::kReturn && --states_[target].last_comers == 0) ready_.push_back(target);
    }
  }

  std::uint32_t location_;
  std::vector<State> states_;  ///< By step.
  std::vector<std::uint32_t> reached_;
  std::vector<std::uint32_t> ready_;
  std::vector<std::uint64_t> taken_;
};

}  // namespace

FlowCounts flow_counts(const FoldedTrace& trace, std::uint32_t location) {
  FlowCounts counts(trace.nodes.size());
  std::vector<std::uint64_t> entries(trace.nodes.size());
  entries.front() = 1;
  NodeCounter counter{location};
  for (std::size_t id = 0; id < trace.nodes.size(); ++id) {
    const FlowNode& node = trace.nodes[id];
    for (const Step& step : node.steps) counts[id].emplace_back(step.edges.size());
    if (entries[id] == 0) continue;
    counter.count(node, entries[id], counts[id]);
    for (std::size_t step = 1; step < node.steps.size(); ++step) {
      if (node.steps[step].kind != EventKind::Enter) continue;
      std::uint64_t& calls = entries[node.steps[step].callee];
      for (const std::uint64_t count : counts[id][step]) calls = limits::add_events(calls, count);
    }
  }
  return counts;
}

void check_event_count(const FoldedTrace& trace, std::uint32_t location) {
  std::uint64_t edges = 0;
  for (const NodeFlow& node : flow_counts(trace, location)) {
    for (const std::vector<std::uint64_t>& step : node) {
      for (const std::uint64_t count : step) edges = limits::add_all_events(edges, count);
    }
  }
  // A stretch's last edges, at most one for each node, leave the calls that are still open.
  const std::uint64_t least = trace.member(location).events + trace.reopened + 1;
  if (edges < least || edges - least >= (trace.is_stretch ? trace.nodes.size() : 1))
    throw Error{"the loops do not give as many events as were recorded"};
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
