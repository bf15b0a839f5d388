#include "compression/folder.hpp"

namespace tracefold {
namespace {

constexpr std::size_t kEdgesToScan = 4;

/// The rest is for the pieces of a spill, and for what the heap cannot reuse.
std::size_t share_for_graphs(std::size_t memory) { return memory / 8 * 7; }

}  // namespace

Folder::Folder(Setup setup)
    : setup_{std::move(setup)},
      limit_{share_for_graphs(setup_.memory)},
      tend_at_{setup_.spill != nullptr ? limit_ : SIZE_MAX} {
  start_graph();
}

void Folder::start_graph() { current_ = graph_.nodes[add_node(kNone, kNone, kUnknownSite)].entry; }

void Folder::consume(std::span<const Event> events) {
  if (!events.empty() && !std::exchange(started_, true)) last_time_ = events.front().time;
  for_each_lane(events, [this](std::span<const Event> part) {
    Lane lane{*this};
    for (const Event& event : part) {
      if (event.kind == EventKind::Enter) {
        lane.enter(event.region, event.site, event.time);
        count(event, lane.node());
      } else if (event.kind == EventKind::Leave) {
        if (lane.node() == 0) throw Error{"a region is left that was never entered"};
        const std::uint32_t node = lane.node();
        lane.leave(event.region, event.time);
        count(event, node);
      } else {
        lane.operation(event);
      }
    }
  });
}

/// The graph before is saved only as fast as the new one grows, so a spill costs no drain much.
void Folder::spill_some() {
  if (!retired_ && graph_.memory > limit_) start_stretch();
  const auto room = [this] { return limit_ - std::min(limit_, retired_ ? retired_->memory : 0); };
  while (retired_ && graph_.memory > room() && !saved_->has_piece()) save_next();
  if (saved_->has_piece()) setup_.spill->append(saved_->next_block());
  tend_at_ = saved_->has_piece() ? 0 : room();
}

Folder::Resumption Folder::resumption() const {
  Resumption now{.last_time = last_time_};
  now.open.reserve(callers_.size() - 1);
  for (const LiveStep* call : callers_) {
    if (call != nullptr) now.open.push_back({graph_.nodes[call->callee].region, call->site});
  }
  return now;
}

void Folder::resume(const Resumption& from) {
  if (setup_.spill == nullptr || started_ || has_spilled_)
    throw Error{"only a fresh folder that can spill may resume"};
  for (const Resumption::Call& call : from.open) {
    if (call.site >= kEraBit >> 32U) throw Error{"a call site is out of range"};
  }
  started_ = from != Resumption{};
  last_time_ = from.last_time;
  reopen(from.open);
}

void Folder::start_stretch() {
  const Resumption now = resumption();
  retire_graph();
  start_graph();
  reopen(now.open);
}

void Folder::reopen(std::span<const Resumption::Call> open) {
  has_spilled_ = true;
  for (const auto& [region, site] : open) {
    take_edge(*current_, enter_key(region, site));
    callers_.push_back(current_->latest_target);
    current_ = callers_.back()->callee_entry;
  }
  reopened_ = static_cast<std::uint32_t>(open.size());
  // Open calls that fill the memory by themselves must not make every batch a stretch.
  limit_ = std::max(share_for_graphs(setup_.memory), 2 * graph_.memory);
}

void Folder::count(const Event& event, std::uint32_t node) {
  for (std::size_t i = 0; i < event.size; ++i) {
    const auto value = static_cast<std::uint64_t>(event.data[i]);
    graph_.nodes[node].counters[i] += event.kind == EventKind::Leave ? value : 0 - value;
  }
}

void Folder::take_other_edge(LiveStep& from, Key key) {
  if (copy_) copy_around(from);
  LiveEdge& edge = find_edge(from, key);
  LiveStep* const target = edge.target;
  from.latest_key = key | era_;
  if (from.latest_edge != nullptr) from.latest_edge->deltas.tally() = from.latest_tally;
  from.latest_tally = edge.deltas.tally();
  from.latest_edge = &edge;
  from.latest_target = target;
  from.latest_callee_entry = target == nullptr ? nullptr : target->callee_entry;
  from.branch.add(edge.index, graph_.memory);
  if (copy_ && target != nullptr) copy_step(key < kEventKinds ? *target : *target->callee_entry);
}

Folder::LiveEdge& Folder::find_edge(LiveStep& from, Key key) {
  LiveEdge* edge = from.first_edge;
  for (std::size_t index = 0; index < kEdgesToScan; ++index, edge = edge->next) {
    if (edge == nullptr) return *add_edge(from, key);
    if (edge->key == key) return *edge;
  }
  return *graph_.edge_ids.find_or_add({std::uint64_t{from.node} << 32U | from.index, key},
                                      [&] { return add_edge(from, key); });
}

Folder::LiveEdge* Folder::add_edge(LiveStep& from, Key key) {
  LiveStep* const target = key == kLeaveKey ? nullptr : find_step(from.node, key);
  LiveEdge& edge = graph_.edges.emplace_back();
  graph_.memory += kEdgeMemory;
  edge.key = key;
  edge.target = target;
  if (target != nullptr) edge.target_index = target->index;
  LiveEdge* const before = std::exchange(from.last_edge, &edge);
  edge.index = before == nullptr ? 0 : before->index + 1;
  (before == nullptr ? from.first_edge : before->next) = &edge;
  return &edge;
}

Folder::LiveStep* Folder::find_step(std::uint32_t node, Key key) {
  return graph_.step_ids.find_or_add({node, key}, [&] {
    if (key < kEventKinds) return add_step(node, static_cast<EventKind>(key), kUnknownSite);
    const auto region = static_cast<RegionId>(key);
    const auto call_site = static_cast<SiteId>((key ^ enter_key(0, 0)) >> 32U);
    const SiteId site = setup_.splits_by_site(region) ? call_site : kUnknownSite;
    const std::uint32_t callee = graph_.node_ids.find_or_add({std::uint64_t{node} << 32U | region, site},
                                                             [&] { return add_node(node, region, site); });
    LiveStep* call = add_step(node, EventKind::Enter, call_site);
    call->callee = callee;
    call->callee_entry = graph_.nodes[callee].entry;
    return call;
  });
}

std::uint32_t Folder::add_node(std::uint32_t parent, RegionId region, SiteId site) {
  const auto id = static_cast<std::uint32_t>(graph_.nodes.size());
  graph_.nodes.push_back({.parent = parent,
                          .region = region,
                          .site = site,
                          .counters = std::vector<std::uint64_t>(setup_.counter_count)});
  graph_.memory += node_memory();
  graph_.nodes[id].entry = add_step(id, EventKind::Enter, kUnknownSite);
  return id;
}

Folder::LiveStep* Folder::add_step(std::uint32_t node, EventKind kind, SiteId site) {
  LiveStep& step = graph_.steps.emplace_back();
  step.node = node;
  step.owner = &graph_.nodes[node];
  step.era = era_ != 0;
  step.index = graph_.nodes[node].steps++;
  step.kind = kind;
  step.site = site;
  graph_.memory += kStepMemory;
  if (kind == EventKind::Enter) return &step;
  step.fields.reserve(schema_of(kind).fields.size());
  for (const FieldSchema& field : schema_of(kind).fields) step.fields.emplace_back(field.role);
  graph_.memory += step.fields.size() * kFieldMemory;
  return &step;
}

}  // namespace tracefold
