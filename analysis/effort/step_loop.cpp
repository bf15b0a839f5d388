#include "analysis/effort/step_loop.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/loops/loop_nest.hpp"

namespace tracefold::effort {
namespace {

constexpr std::uint64_t kLeastPasses = 4;
/// Work between runs of fewer passes is taken for the rest of a step, and not for an occasional extra.
constexpr std::uint64_t kLeastInterval = 8;

/// A loop with fewer passes, such as over the runs of a script, gives way to long loops inside it.
constexpr std::uint64_t kPassesToShowDrift = 10;

/// Only a deep recursion has more that matter, and comparing them all would take long.
constexpr std::size_t kMostLoops = 256;

using Steps = std::vector<std::uint32_t>;
using Weights = std::vector<double>;  ///< Nanoseconds by node, with those of its callees.

struct Loop {
  std::uint32_t node = 0;
  Steps steps;  ///< The head first.
  Steps inner;  ///< Of the next loop with the same head.
  Steps outer;  ///< Of the outermost loop with the same head, which may be this.
  std::uint64_t passes = 0;
  std::uint64_t entries = 0;
  double time = 0;
  double effort = 0;  ///< The part of it outside MPI.
};

std::uint64_t visits_of(const std::vector<std::uint64_t>& step) {
  return std::reduce(step.begin(), step.end());
}

Steps steps_under(std::span<const NestLine> lines, std::size_t loop) {
  Steps steps;
  for (std::size_t line = loop + 1; line < lines.size() && lines[line].depth > lines[loop].depth; ++line) {
    if (lines[line].step != 0) steps.push_back(lines[line].step);
  }
  return steps;
}

class LoopChooser {
 public:
  LoopChooser(const Flow& flow, const Definitions& definitions, const CallKinds& kinds)
      : flow_{flow}, nodes_{flow.trace.nodes}, definitions_{definitions}, kinds_{kinds} {
    const std::vector<bool> is_work = work_nodes(flow.trace, kinds);
    times_ = weights_of(std::vector<bool>(nodes_.size(), true));
    efforts_ = weights_of(is_work);
    for (std::uint32_t node = 1; node < nodes_.size(); ++node) {
      if (is_work[node] && times_[node] > 0) add_loops_of(node);
    }
    // A loop whose first function was muted seems to end there, and goes on as a loop inside it.
    if (!std::ranges::all_of(loops_, [this](const Loop& loop) { return has_muted_head(loop); }))
      std::erase_if(loops_, [this](const Loop& loop) { return has_muted_head(loop); });
    std::ranges::stable_sort(loops_, std::greater{}, &Loop::time);
    loops_.resize(std::min(loops_.size(), kMostLoops));
  }

  [[nodiscard]] std::optional<StepLoop> choose(const StepLoop* model) const {
    if (std::optional<StepLoop> match = model == nullptr ? std::nullopt : match_of(*model)) return match;
    if (loops_.empty()) return std::nullopt;
    const Loop* chosen = &loops_.front();
    std::uint64_t passes_around = 0;
    for (const Loop& loop : std::span{loops_}.subspan(1)) {
      if (2 * loop.time < chosen->time) break;
      if (!is_inside(loop, *chosen)) continue;
      // The outer one is a script or a driver, which mostly does something else.
      const bool is_rare = loop.entries < kLeastPasses && 2 * loop.entries <= chosen->passes;
      if (!is_rare && !is_cut_by(loop, *chosen)) continue;
      passes_around = is_rare ? 0 : chosen->passes;
      chosen = &loop;
    }
    return described(*chosen, passes_around);
  }

 private:
  [[nodiscard]] double time_in_callee(std::uint32_t node, std::uint32_t step, const Weights& weights) const {
    const std::uint32_t callee = nodes_[node].steps[step].callee;
    const std::uint64_t visits = visits_of(flow_.counts[node][step]);
    if (callee == 0 || visits == 0) return 0;
    return weights[callee] * static_cast<double>(visits) /
           static_cast<double>(visits_of(flow_.counts[callee].front()));
  }

  /// In those steps, and on the way from them to the targets that are `wanted`.
  [[nodiscard]] double time_of(std::uint32_t node, const Steps& steps, const std::vector<bool>& wanted,
                               const Weights& weights) const {
    double time = 0;
    for (const std::uint32_t step : steps) {
      time += time_in_callee(node, step, weights);
      const std::vector<Edge>& edges = nodes_[node].steps[step].edges;
      for (std::size_t edge = 0; edge < edges.size(); ++edge) {
        const std::uint64_t visits = flow_.counts[node][step][edge];
        if (visits > 0 && wanted[edges[edge].target]) time += flow_.time_on(edges[edge], visits);
      }
    }
    return time;
  }

  [[nodiscard]] Weights weights_of(const std::vector<bool>& counts) const {
    Weights weights(nodes_.size());
    for (auto node = static_cast<std::uint32_t>(nodes_.size()); node-- > 1;) {
      if (!counts[node]) continue;
      Steps all(nodes_[node].steps.size());
      std::iota(all.begin(), all.end(), 0);
      weights[node] = time_of(node, all, std::vector<bool>(all.size(), true), weights);
    }
    return weights;
  }

  [[nodiscard]] std::vector<bool> members_of(const Loop& loop) const {
    std::vector<bool> members(nodes_[loop.node].steps.size());
    for (const std::uint32_t step : loop.steps) members[step] = true;
    return members;
  }

  void add_loops_of(std::uint32_t node) {
    if (nodes_[node].steps.size() < 2) return;
    const std::vector<NestLine> lines = loop_nest(nodes_[node], flow_.counts[node], flow_.location);
    std::size_t outermost = 0;
    for (std::size_t line = 0; line + 1 < lines.size(); ++line) {
      if (lines[line].step != 0) outermost = line + 1;
      if (lines[line].step != 0 || lines[line].count < kLeastPasses) continue;
      Loop loop{node,
                steps_under(lines, line),
                lines[line + 1].step == 0 ? steps_under(lines, line + 1) : Steps{},
                steps_under(lines, outermost),
                lines[line].count,
                lines[line].entries};
      const auto is_poll = [&](std::uint32_t step) {
        return region_at(node, step) == kNone || kinds_[region_at(node, step)] == CallKind::Poll;
      };
      if (std::ranges::all_of(loop.steps, is_poll) || region_at(node, loop.steps.front()) == kNone) continue;
      loop.time = time_of(node, loop.steps, members_of(loop), times_);
      loop.effort = time_of(node, loop.steps, members_of(loop), efforts_);
      loops_.push_back(std::move(loop));
    }
  }

  /// kNone for an operation.
  [[nodiscard]] RegionId region_at(std::uint32_t node, std::uint32_t step) const {
    return nodes_[nodes_[node].steps[step].callee].region;
  }

  [[nodiscard]] bool has_muted_head(const Loop& loop) const {
    return definitions_.run.intrusion.muting_of(region_at(loop.node, loop.steps.front())) != nullptr;
  }

  [[nodiscard]] bool is_inside(const Loop& loop, const Loop& outer) const {
    if (loop.node == outer.node)
      return loop.steps.size() < outer.steps.size() && members_of(outer)[loop.steps.front()];
    std::uint32_t callee = loop.node;
    while (callee != 0 && nodes_[callee].parent != outer.node) callee = nodes_[callee].parent;
    return callee != 0 && std::ranges::any_of(outer.steps, [&](std::uint32_t step) {
             return nodes_[outer.node].steps[step].callee == callee;
           });
  }

  /// Work at some steps can fold as an outer loop around the steps between. So do many messages in each
  /// step, but the effort does not lie between those.
  [[nodiscard]] bool is_cut_by(const Loop& loop, const Loop& outer) const {
    if (2 * loop.effort < outer.effort || loop.entries > outer.passes) return false;
    const bool has_long_runs = loop.passes / kLeastInterval >= loop.entries;
    if (has_long_runs && outer.passes < kPassesToShowDrift) return true;
    return loop.node == outer.node && (decides_the_end(loop, outer) || (has_long_runs && is_periodic(loop)));
  }

  /// Whether both loops end at a step of the inner one from which the outer never goes on. The program's own
  /// test is then there, and the outer loop begins with a branch that the start-up took too.
  [[nodiscard]] bool decides_the_end(const Loop& loop, const Loop& outer) const {
    const std::vector<bool> is_inner = members_of(loop);
    const std::vector<bool> is_outer = members_of(outer);
    return std::ranges::any_of(loop.steps, [&](std::uint32_t step) {
      bool ends_both = false;
      const std::vector<Edge>& edges = nodes_[loop.node].steps[step].edges;
      for (std::size_t edge = 0; edge < edges.size(); ++edge) {
        if (flow_.counts[loop.node][step][edge] == 0 || is_inner[edges[edge].target]) continue;
        if (is_outer[edges[edge].target]) return false;
        ends_both = true;
      }
      return ends_both;
    });
  }

  [[nodiscard]] bool is_periodic(const Loop& loop) const {
    const std::vector<std::uint64_t> trips = first_trip_counts(loop);
    if (trips.size() < 3) return false;
    // The first and the last may be cut short, and so may a few where the outer loop starts anew.
    const auto usual = static_cast<std::size_t>(std::ranges::count(trips, trips[trips.size() / 2]));
    return usual >= 2 && usual + 2 + trips.size() / 8 >= trips.size();
  }

  /// The passes of each of the loop's first runs, from the branches of its node alone.
  [[nodiscard]] std::vector<std::uint64_t> first_trip_counts(const Loop& loop) const {
    constexpr std::size_t kMostRuns = 64;
    constexpr std::uint64_t kMostMoves = 1 << 20;
    const std::vector<Step>& steps = nodes_[loop.node].steps;
    const std::vector<bool> is_member = members_of(loop);
    std::vector<bool> is_inner(steps.size());
    for (const std::uint32_t step : loop.inner) is_inner[step] = true;
    std::vector<PatternCursor> branches;
    branches.reserve(steps.size());
    for (const Step& step : steps) branches.emplace_back(step.branch.at(flow_.location).pattern);

    std::vector<std::uint64_t> trips;
    std::uint64_t passes = 0;
    std::uint32_t at = 0;
    std::uint64_t calls_left = visits_of(flow_.counts[loop.node].front());
    for (std::uint64_t move = 0; move < kMostMoves && calls_left > 0 && trips.size() < kMostRuns; ++move) {
      const std::vector<std::int64_t>& table = steps[at].branch.at(flow_.location).table;
      const auto edge = static_cast<std::size_t>(table[static_cast<std::size_t>(branches[at].peek())]);
      const std::uint32_t next = steps[at].edges[edge].target;
      const std::uint64_t times = next == at && at != 0 ? branches[at].steady() : 1;
      branches[at].skip(times);
      if (next == loop.steps.front() && !is_inner[at]) passes += times;
      if (!is_member[next] && passes > 0) trips.push_back(std::exchange(passes, 0));
      if (next == Edge::kReturn) --calls_left;
      at = next;
    }
    return trips;
  }

  [[nodiscard]] std::optional<StepLoop> match_of(const StepLoop& model) const {
    // A rank that mostly waits for the others to start has less of its time in the steps.
    constexpr double kLeastShare = 0.1;
    const auto distance = [&model](const Loop& loop) {
      return std::max(loop.passes, model.passes) - std::min(loop.passes, model.passes);
    };
    const Loop* same_place = nullptr;
    for (const Loop& loop : loops_) {
      if (loop.time < kLeastShare * loops_.front().time) break;
      if (distance(loop) == 0) {
        if (StepLoop match = described(loop, model.name.passes_around); match.passes == model.passes)
          return match;
      }
      const bool is_near = distance(loop) == 1 && model.passes >= kLeastInterval;
      if ((is_near || (head_of(loop) == model.name.head && path_to(loop.node) == model.path)) &&
          (same_place == nullptr || distance(loop) < distance(*same_place)))
        same_place = &loop;
    }
    // Messages that only some ranks send can tangle the loops, and still leave the model's rule true.
    if (passes_of(model) == model.passes) return model;
    if (same_place == nullptr) return std::nullopt;
    return described(*same_place, model.name.passes_around);
  }

  /// As many as a meter will count.
  [[nodiscard]] std::uint64_t passes_of(const StepLoop& loop) const {
    const std::set<std::uint64_t> inner{loop.inner.begin(), loop.inner.end()};
    const std::uint64_t head = call_key(loop.name.head.region, loop.name.head.site);
    std::uint64_t passes = 0;
    for (const std::uint32_t node : nodes_at(loop.path)) {
      for (std::uint32_t step = 0; step < nodes_[node].steps.size(); ++step) {
        const std::vector<Edge>& edges = nodes_[node].steps[step].edges;
        for (std::size_t edge = 0; edge < edges.size(); ++edge) {
          const std::uint64_t call = key_at(node, edges[edge].target);
          if (edges[edge].target == Edge::kReturn) continue;
          if (inner.contains(call) ? step == 0 || !inner.contains(key_at(node, step)) : call == head)
            passes += flow_.counts[node][step][edge];
        }
      }
    }
    return passes;
  }

  [[nodiscard]] std::vector<std::uint32_t> nodes_at(const std::vector<RegionId>& path) const {
    std::vector<std::uint32_t> found;
    std::vector<std::size_t> matched(nodes_.size(), SIZE_MAX);
    matched.front() = 0;
    for (std::uint32_t node = 1; node < nodes_.size(); ++node) {
      const std::size_t depth = matched[nodes_[node].parent];
      if (depth < path.size() && path[depth] == nodes_[node].region) matched[node] = depth + 1;
      if (matched[node] == path.size()) found.push_back(node);
    }
    return found;
  }

  [[nodiscard]] std::uint64_t key_at(std::uint32_t node, std::uint32_t step) const {
    return call_key(region_at(node, step), nodes_[node].steps[step].site);
  }

  [[nodiscard]] Border head_of(const Loop& loop) const {
    const std::uint32_t head = loop.steps.front();
    return Border::at(region_at(loop.node, head), nodes_[loop.node].steps[head].site,
                      nodes_[loop.node].region);
  }

  [[nodiscard]] std::vector<RegionId> path_to(std::uint32_t node) const {
    std::vector<RegionId> path;
    for (; node != 0; node = nodes_[node].parent) path.push_back(nodes_[node].region);
    std::ranges::reverse(path);
    return path;
  }

  [[nodiscard]] StepLoop described(const Loop& loop, std::uint64_t passes_around) const {
    const auto keys_of = [&](const Steps& steps) {
      std::vector<std::uint64_t> keys;
      keys.reserve(steps.size());
      for (const std::uint32_t step : steps) keys.push_back(key_at(loop.node, step));
      return keys;
    };
    StepLoop found{
        path_to(loop.node), {head_of(loop), passes_around}, keys_of(loop.outer), keys_of(loop.inner)};
    found.passes = passes_of(found);
    return found;
  }

  const Flow& flow_;
  const std::vector<FlowNode>& nodes_;
  const Definitions& definitions_;
  const CallKinds& kinds_;
  Weights times_;
  Weights efforts_;
  std::vector<Loop> loops_;  ///< By falling time, and so each before those inside it.
};

}  // namespace

std::vector<bool> work_nodes(const FoldedTrace& trace, const CallKinds& kinds) {
  std::vector<bool> is_work(trace.nodes.size(), true);
  for (std::size_t node = 1; node < trace.nodes.size(); ++node)
    is_work[node] = is_work[trace.nodes[node].parent] && kinds[trace.nodes[node].region] == CallKind::Work;
  return is_work;
}

std::optional<StepLoop> find_step_loop(const Flow& flow, const Definitions& definitions,
                                       const CallKinds& kinds, const StepLoop* model) {
  return LoopChooser{flow, definitions, kinds}.choose(model);
}

}  // namespace tracefold::effort
