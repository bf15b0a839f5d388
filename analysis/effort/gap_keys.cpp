#include "analysis/effort/gap_keys.hpp"

#include <algorithm>

#include "analysis/effort/step_loop.hpp"

namespace tracefold::effort {

void GapKeys::Flood::set(std::size_t point, const Border& value) {
  if (point >= values_.size()) {
    values_.resize(point + 1);
    has_value_.resize(point + 1);
  }
  const Border joined = !has_value_[point] || values_[point] == value ? value : Border{kSeveral};
  if (has_value_[point] && values_[point] == joined) return;
  has_value_[point] = true;
  values_[point] = joined;
  changed_.push_back(point);
}

void GapKeys::Flood::spread() {
  std::ranges::sort(links_);
  while (!changed_.empty()) {
    const std::size_t point = changed_.back();
    changed_.pop_back();
    for (auto link = std::ranges::lower_bound(links_, std::pair{point, std::size_t{0}});
         link != links_.end() && link->first == point; ++link)
      set(link->second, at(point));
  }
}

Border GapKeys::Flood::at(std::size_t point) const {
  return point < values_.size() && has_value_[point] ? values_[point] : Border{kSeveral};
}

GapKeys::GapKeys(const FoldedTrace& trace, const CallKinds& kinds)
    : first_step_{0}, is_work_{work_nodes(trace, kinds)}, has_borders_(trace.nodes.size()) {
  const auto count = static_cast<std::uint32_t>(trace.nodes.size());
  for (std::uint32_t node = 1; node < count; ++node)
    first_step_.push_back(first_step_.back() + trace.nodes[node - 1].steps.size());
  for (std::uint32_t node = count; node-- > 1;) {
    if (is_work_[node] ? has_borders_[node] : is_border(kinds[trace.nodes[node].region]))
      has_borders_[trace.nodes[node].parent] = true;
  }

  from_.set(after(0, 0), {trace.reopened > 0 ? kSeveral : kProgramEdge});
  to_.set(before(0, 0), {trace.is_stretch ? kSeveral : kProgramEdge});
  phase_.set(after(0, 0), {trace.reopened > 0 && kinds.has_phases() ? kSeveral : kNoPhase});
  for (std::uint32_t node = 0; node < count; ++node) {
    for (std::uint32_t step = 0; is_work_[node] && step < trace.nodes[node].steps.size(); ++step) {
      for (const Edge& edge : trace.nodes[node].steps[step].edges)
        link(after(node, step), before(node, edge.target));
      if (step != 0) link_call(trace, kinds, node, step);
    }
  }
  for (Flood* flood : {&from_, &to_, &phase_}) flood->spread();
}

void GapKeys::link(std::size_t from, std::size_t to) {
  from_.link(from, to);
  phase_.link(from, to);
  to_.link(to, from);
}

void GapKeys::link_call(const FoldedTrace& trace, const CallKinds& kinds, std::uint32_t node,
                        std::uint32_t step) {
  const Step& call = trace.nodes[node].steps[step];
  const std::size_t in = before(node, step);
  const std::size_t out = after(node, step);
  const RegionId region = trace.nodes[call.callee].region;
  const CallKind kind = call.callee == 0 ? CallKind::Mpi : kinds[region];
  if (is_border(kind)) {
    const Border border = Border::at(region, call.site, trace.nodes[node].region);
    to_.set(in, border);
    from_.set(out, border);
    if (kind < CallKind::Phase) return phase_.link(in, out);
    return phase_.set(out, {kind == CallKind::Phase ? region : kSeveral});
  }
  if (kind != CallKind::Work) return link(in, out);
  if (has_borders_[call.callee]) {
    link(in, after(call.callee, 0));
    return link(before(call.callee, 0), out);
  }
  // Nothing flows out of such a function, or else its callers would mix.
  link(in, out);
  from_.link(in, after(call.callee, 0));
  phase_.link(in, after(call.callee, 0));
  to_.link(out, before(call.callee, 0));
}

RegionKey GapKeys::key_of(std::uint32_t node, std::uint32_t step, const Edge& edge) const {
  return {from_.at(after(node, step)), to_.at(before(node, edge.target)),
          phase_.at(after(node, step)).region};
}

}  // namespace tracefold::effort
