#include "compression/walker.hpp"

#include <algorithm>

#include "model/support/flat_map.hpp"

namespace tracefold {

Walker::Walker(const FoldedTrace& trace, std::uint32_t location)
    : events_left_{trace.member(location).events + trace.reopened} {
  FlatMap<std::uint64_t, std::uint32_t> known;
  const auto place_of = [&](std::uint32_t node, std::uint32_t step) {
    return known.find_or_add(std::uint64_t{node} << 32U | step, [&] {
      places_.push_back(
          {PatternCursor{trace.nodes[node].steps[step].branch.at(location).pattern}, 0, 0, node, step});
      return static_cast<std::uint32_t>(places_.size() - 1);
    });
  };
  for (std::uint32_t index = place_of(0, 0); index < places_.size(); ++index) {
    const std::uint32_t id = places_[index].node;
    const FlowNode& node = trace.nodes[id];
    const Step& step = node.steps[places_[index].step];
    places_[index].first_exit = static_cast<std::uint32_t>(exits_.size());
    for (const std::int64_t entry : step.branch.at(location).table) {
      const Edge& edge = step.edges[static_cast<std::size_t>(entry)];
      Exit exit{.region = node.region, .edge = &edge};
      if (edge.target != Edge::kReturn) {
        const Step& target = node.steps[edge.target];
        const bool calls = target.kind == EventKind::Enter;
        exit.kind = target.kind;
        exit.region = calls ? trace.nodes[target.callee].region : 0;
        exit.site = target.site;
        exit.target = place_of(id, edge.target);
        exit.next = calls ? place_of(target.callee, 0) : exit.target;
      }
      exits_.push_back(exit);
      ++places_[index].exit_count;
    }
  }
  while (callers_.size() < trace.reopened) {
    if (exits_[next()].kind != EventKind::Enter) throw Error{"a stretch does not start with its open calls"};
  }
}

void Walker::take(std::span<std::uint32_t> taken) {
  Place* const places = places_.data();
  const Exit* const exits = exits_.data();
  std::uint32_t current = current_;
  for (std::uint32_t& index : taken) {
    Place& place = places[current];
    const auto pick = static_cast<std::uint64_t>(place.branch.next());
    if (pick >= place.exit_count) throw Error{kNoSuchEdge};
    const Exit& exit = exits[index = place.first_exit + static_cast<std::uint32_t>(pick)];
    if (exit.kind == EventKind::Leave) {
      if (callers_.empty()) throw Error{kWrongCount};
      current = callers_.back();
      callers_.pop_back();
    } else {
      if (exit.kind == EventKind::Enter) callers_.push_back(exit.target);
      current = exit.next;
    }
  }
  current_ = current;
  events_left_ -= taken.size();
}

Walker::Repeats Walker::skip_empty_repeats() {
  if (events_left_ < 2) return {};
  const std::uint32_t enter = peek();
  if (exits_[enter].kind != EventKind::Enter || exits_[enter].target != current_) return {};
  const std::uint32_t call = std::exchange(current_, exits_[enter].next);
  const std::uint32_t leave = peek();
  PatternCursor& inside = places_[std::exchange(current_, call)].branch;
  if (exits_[leave].kind != EventKind::Leave) return {};
  const std::uint64_t calls = std::min({places_[call].branch.steady(), inside.steady(), events_left_ / 2});
  places_[call].branch.skip(calls);
  inside.skip(calls);
  events_left_ -= 2 * calls;
  return {calls, enter, leave};
}

void Walker::finish() {
  for (; exits_[peek()].kind == EventKind::Leave; callers_.pop_back()) {
    if (callers_.empty()) return;
    current_ = callers_.back();
  }
  throw Error{kWrongCount};
}

}  // namespace tracefold
