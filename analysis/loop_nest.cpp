#include "analysis/loop_nest.hpp"

#include <algorithm>
#include <numeric>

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
    if (flow_to(head, part) == 0) return lines_.push_back({depth, head, visits_[head], passes_around});

    // Each part that leads back to the head ends one of several loops that begin together.
    const std::vector<Steps> body = sequence(part, head);
    std::vector<std::uint64_t> passes{visits_[head] - flow_to(head, part)};
    for (auto inner = body.rbegin(); inner != body.rend(); ++inner) {
      const std::uint64_t back = flow_to(head, *inner);
      if (back == 0) continue;
      lines_.push_back({depth++, 0, passes.back() + back, passes.back()});
      passes.push_back(passes.back() + back);
    }
    for (const Steps& inner : body) {
      if (&inner == body.data()) {
        lines_.push_back({depth, head, visits_[head], passes.back()});
      } else {
        add_part(inner, depth, passes.back());
      }
      if (flow_to(head, inner) == 0) continue;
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

}  // namespace

std::vector<NestLine> loop_nest(const FlowNode& node, const NodeFlow& flow) {
  return NestBuilder{node, flow}.build();
}

}  // namespace tracefold
