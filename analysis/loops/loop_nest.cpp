#include "analysis/loops/loop_nest.hpp"

#include <algorithm>
#include <numeric>

#include "compression/limits.hpp"

namespace tracefold {
namespace {

using Steps = std::vector<std::uint32_t>;

/// A loop is a strongly connected set of steps. Without the edges back to its first step, it falls apart
/// into a sequence of steps and inner loops.
class NestBuilder {
 public:
  NestBuilder(const FlowNode& node, const NodeFlow& flow)
      : out_(node.steps.size()),
        in_(node.steps.size()),
        visits_(node.steps.size()),
        marks_(node.steps.size()) {
    for (std::uint32_t from = 0; from < node.steps.size(); ++from) {
      for (std::size_t edge = 0; edge < flow[from].size(); ++edge) {
        const std::uint32_t to = node.steps[from].edges[edge].target;
        visits_[from] += flow[from][edge];
        if (flow[from][edge] == 0 || to == Edge::kReturn) continue;
        out_[from].push_back({to, flow[from][edge]});
        in_[to].push_back({from, flow[from][edge]});
      }
    }
  }

  std::vector<NestLine> build() {
    Steps all(visits_.size());
    std::iota(all.begin(), all.end(), 0);
    for (const Steps& part : sequence(all, 0)) {
      if (part.front() != 0) add_part(part, 0, visits_.front());
    }
    return std::move(lines_);
  }

 private:
  struct Link {
    std::uint32_t step;
    std::uint64_t count;
  };

  /// Depth-first over the steps marked `from`, which it marks `to` and lists as it leaves them.
  void walk(const std::vector<std::vector<Link>>& links, std::uint32_t start, std::uint32_t from,
            std::uint32_t to, Steps& left) {
    marks_[start] = to;
    // Edges seen later are walked first, which puts those seen earlier first in the sequence.
    for (std::vector<std::pair<std::uint32_t, std::size_t>> path{{start, links[start].size()}};
         !path.empty();) {
      auto& [step, unseen] = path.back();
      if (unseen == 0) {
        left.push_back(step);
        path.pop_back();
      } else if (const std::uint32_t next = links[step][--unseen].step; marks_[next] == from) {
        marks_[next] = to;
        path.emplace_back(next, links[next].size());
      }
    }
  }

  /// The strongly connected parts of `steps` without the edges to `head`, in order, each led by its way in.
  std::vector<Steps> sequence(const Steps& steps, std::uint32_t head) {
    const std::uint32_t member = last_mark_ += 3;
    for (const std::uint32_t step : steps) marks_[step] = member;
    Steps order;
    walk(out_, head, member, member + 1, order);
    marks_[head] = 0;
    std::vector<Steps> parts{{head}};
    for (auto step = order.rbegin(); step != order.rend(); ++step) {
      if (marks_[*step] != member + 1) continue;
      walk(in_, *step, member + 1, member + 2, parts.emplace_back());
      std::ranges::reverse(parts.back());
    }
    return parts;
  }

  [[nodiscard]] std::uint64_t flow_to(std::uint32_t head, const Steps& from) const {
    std::uint64_t total = 0;
    for (const std::uint32_t step : from) {
      for (const Link& link : out_[step]) total += link.step == head ? link.count : 0;
    }
    return total;
  }

  void add_part(const Steps& part, std::uint32_t depth, std::uint64_t passes_around) {
    const std::uint32_t head = part.front();
    if (flow_to(head, part) == 0 || depth >= limits::kLevelsShown) {
      for (const std::uint32_t step : part) lines_.push_back({depth, step, visits_[step], passes_around});
      return;
    }

    // Each part that leads back to the head ends one of several loops that begin together.
    const std::vector<Steps> body = sequence(part, head);
    std::vector<std::uint64_t> passes{visits_[head] - flow_to(head, part)};
    std::vector<const Steps*> loop_ends;
    bool is_occasional = false;
    for (auto inner = body.rbegin(); inner != body.rend(); ++inner) {
      const std::uint64_t total = passes.back() + flow_to(head, *inner);
      if (total == passes.back()) continue;
      // Work that ends some passes but not the last is a branch of one loop, unless it splits them evenly.
      if (is_occasional && total % passes.back() != 0) {
        lines_.back().count = passes.back() = total;
      } else {
        lines_.push_back({depth++, 0, total, passes.back()});
        passes.push_back(total);
        loop_ends.push_back(&*inner);
      }
      is_occasional = visits_[inner->front()] < total;
    }
    for (const Steps& inner : body) {
      if (&inner == body.data()) {
        lines_.push_back({depth, head, visits_[head], passes.back()});
      } else {
        add_part(inner, depth, passes.back());
      }
      if (loop_ends.empty() || loop_ends.back() != &inner) continue;
      loop_ends.pop_back();
      --depth;
      passes.pop_back();
    }
  }

  std::vector<std::vector<Link>> out_;
  std::vector<std::vector<Link>> in_;
  std::vector<std::uint64_t> visits_;
  std::vector<std::uint32_t> marks_;
  std::uint32_t last_mark_ = 0;
  std::vector<NestLine> lines_;
};

/// How far apart the `count` picks of `wanted` are, or 0 if that varies. Only the picks that `end_pass` marks
/// count as distance. It gives up when it has gone through `patience` runs.
std::uint64_t interval_of(const Pattern& pattern, std::size_t wanted, std::uint64_t count,
                          const std::vector<bool>& end_pass, std::uint64_t& patience) {
  PatternCursor picks{pattern};
  std::uint64_t visits = 0;
  const auto passes_to_next = [&]() -> std::uint64_t {
    constexpr int kMostRuns = 10'000;
    if (patience == 0) return 0;
    --patience;
    std::uint64_t passes = visits = 1;
    for (int run = 0; run < kMostRuns && patience > 0 && static_cast<std::size_t>(picks.peek()) != wanted;
         ++run, --patience) {
      passes += end_pass[static_cast<std::size_t>(picks.peek())] ? picks.steady() : 0;
      visits += picks.steady();
      picks.skip(picks.steady());
    }
    return static_cast<std::size_t>(picks.next()) == wanted ? passes : 0;
  };
  const std::uint64_t interval = count < 2 || passes_to_next() == 0 ? 0 : passes_to_next();
  for (std::uint64_t left = count - 2; interval != 0 && left > 0;) {
    const std::uint64_t repeats = std::min(picks.repeating(visits) / visits, left);
    picks.skip(repeats * visits);
    if (repeats == 0 && passes_to_next() != interval) return 0;
    left -= std::max<std::uint64_t>(repeats, 1);
  }
  return interval;
}

/// A step has a period if the one way to it is taken at even intervals: from a step that has one, or out of
/// an inner loop that every pass runs.
void find_periods(std::span<NestLine> lines, const FlowNode& node, const NodeFlow& flow,
                  std::uint32_t location) {
  std::vector<NestLine*> line_of(node.steps.size());
  for (NestLine& line : lines) line_of[line.step] = line.step == 0 ? nullptr : &line;
  for (NestLine& line : lines) {
    if (line.step == 0) continue;
    if (line.count == line.entries) line.period = 1;
    const Step& step = node.steps[line.step];
    const Column& branch = step.branch.at(location);
    std::vector<bool> end_pass;
    std::uint64_t ways_out = 0;
    const std::vector<bool> all_picks(branch.table.size(), true);
    constexpr std::uint64_t kRunsPerByte = 256;
    std::uint64_t patience = kRunsPerByte * branch.pattern.shape.size();
    for (const std::int64_t edge : branch.table) {
      const NestLine* next = line_of[step.edges[static_cast<std::size_t>(edge)].target];
      end_pass.push_back(next == nullptr || next->depth < line.depth);
      ways_out += end_pass.back() ? flow[line.step][static_cast<std::size_t>(edge)] : 0;
    }
    for (std::size_t pick = 0; pick < branch.table.size(); ++pick) {
      const auto edge = static_cast<std::size_t>(branch.table[pick]);
      NestLine* next = line_of[step.edges[edge].target];
      if (next == nullptr || next->count != flow[line.step][edge] || next->count == next->entries) continue;
      if (next->depth == line.depth && next->entries == line.entries) {
        next->period = line.period * interval_of(branch.pattern, pick, next->count, all_picks, patience);
      } else if (next->depth < line.depth && ways_out == next->entries) {
        next->period = interval_of(branch.pattern, pick, next->count, end_pass, patience);
      }
    }
  }
}

}  // namespace

std::vector<NestLine> loop_nest(const FlowNode& node, const NodeFlow& flow, std::uint32_t location) {
  std::vector<NestLine> lines = NestBuilder{node, flow}.build();
  find_periods(lines, node, flow, location);
  return lines;
}

}  // namespace tracefold
