#include "compression/folder.hpp"

namespace tracefold {
namespace {

constexpr std::size_t kEdgesToScan = 4;

// What each takes at most, while it is live or once it is finished, with its share of the look-up tables.
constexpr std::size_t kNodeMemory = 400;
constexpr std::size_t kStepMemory = 450;
constexpr std::size_t kEdgeMemory = 850;
constexpr std::size_t kFieldMemory = 400;

/// The rest is for the finished copy, and for what the heap cannot reuse.
std::size_t share_for_folding(std::size_t memory) { return memory / 8 * 5; }

}  // namespace

Folder::Folder(Setup setup) : setup_{std::move(setup)}, spill_at_{share_for_folding(setup_.memory)} {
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
        count(event, lane.node());
        lane.leave(event.region, event.time);
      } else {
        lane.operation(event);
      }
    }
  });
}

Folder& Folder::spill_if_full() {
  if (graph_.memory > spill_at_ && setup_.spill) spill();
  return *this;
}

void Folder::spill() {
  std::vector<Key> open;
  open.reserve(callers_.size());
  for (const LiveStep* call : callers_) {
    if (call != nullptr)
      open.push_back(enter_key(graph_.nodes[call->callee_entry->node].summary.region, call->site));
  }
  has_spilled_ = true;
  setup_.spill(take_trace());
  start_graph();
  for (const Key key : open) {
    callers_.push_back(take_edge(*current_, key).target);
    current_ = callers_.back()->callee_entry;
  }
  reopened_ = static_cast<std::uint32_t>(open.size());
  // Open calls that fill the memory by themselves must not make every batch a stretch.
  spill_at_ = std::max(share_for_folding(setup_.memory), 2 * graph_.memory);
}

void Folder::fold_operation(LiveStep& step, const Event& event) {
  const std::int64_t* value = event.data;
  for (FieldFolder& field : step.fields) {
    field.add(is_request(field.role()) ? graph_.requests.encode(*value, field.role()) : *value,
              graph_.memory);
    ++value;
  }
  graph_.nodes[step.node].summary.traffic.add(event);
}

void Folder::count(const Event& event, std::uint32_t node) {
  for (std::size_t i = 0; i < event.size; ++i) {
    const auto value = static_cast<std::uint64_t>(event.data[i]);
    graph_.nodes[node].summary.counters[i] += event.kind == EventKind::Leave ? value : 0 - value;
  }
}

Folder::LiveEdge& Folder::take_other_edge(LiveStep& from, Key key) {
  const std::size_t index = find_edge(from, key);
  from.branch.add(static_cast<std::int64_t>(index), graph_.memory);
  from.latest_key = key;
  from.latest_edge = &from.edges[index];
  return *from.latest_edge;
}

std::size_t Folder::find_edge(LiveStep& from, Key key) {
  std::vector<LiveEdge>& edges = from.edges;
  const auto add_edge = [&] {
    graph_.memory += kEdgeMemory;
    edges.push_back({key, key == kLeaveKey ? nullptr : find_step(from.node, key), {}});
    return edges.size() - 1;
  };
  for (std::size_t index = 0; index < kEdgesToScan; ++index) {
    if (index == edges.size()) return add_edge();
    if (edges[index].key == key) return index;
  }
  return graph_.edge_ids.find_or_add({std::uint64_t{from.node} << 32U | from.index, key}, add_edge);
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
    call->callee_entry = graph_.nodes[callee].entry;
    return call;
  });
}

std::uint32_t Folder::add_node(std::uint32_t parent, RegionId region, SiteId site) {
  const auto id = static_cast<std::uint32_t>(graph_.nodes.size());
  FlowNode& summary = graph_.nodes.emplace_back().summary;
  summary.parent = parent;
  summary.region = region;
  summary.site = site;
  summary.counters.resize(setup_.counter_count);
  graph_.memory += kNodeMemory + 2 * setup_.counter_count * sizeof(std::uint64_t);
  graph_.nodes[id].entry = add_step(id, EventKind::Enter, kUnknownSite);
  return id;
}

Folder::LiveStep* Folder::add_step(std::uint32_t node, EventKind kind, SiteId site) {
  LiveStep& step = graph_.steps.emplace_back();
  step.node = node;
  step.index = graph_.nodes[node].steps++;
  step.kind = kind;
  step.site = site;
  step.fields.reserve(schema_of(kind).fields.size());
  for (const FieldSchema& field : schema_of(kind).fields) step.fields.emplace_back(field.role);
  graph_.memory += kStepMemory + step.fields.size() * kFieldMemory;
  return &step;
}

FoldedTrace Folder::finish() {
  if (callers_.size() > 1) throw Error{"a region is entered and never left"};
  return take_trace();
}

FoldedTrace Folder::take_trace() {
  // The end is the way out of the top node, so that every step has an edge.
  take_edge(*current_, kLeaveKey);
  for (; callers_.size() > 1; callers_.pop_back()) take_edge(*callers_.back(), kLeaveKey);
  graph_.edge_ids = {};
  graph_.step_ids = {};
  graph_.node_ids = {};

  FoldedTrace trace{{{0, 0}}, has_spilled_, reopened_, {}, {}};
  trace.nodes.reserve(graph_.nodes.size());
  for (LiveNode& live : graph_.nodes)
    trace.nodes.emplace_back(std::move(live.summary)).steps.reserve(live.steps);
  for (LiveStep& live : graph_.steps) {
    FlowNode& node = trace.nodes[live.node];
    Step& step = node.steps.emplace_back();
    step.kind = live.kind;
    step.site = live.site;
    if (live.callee_entry != nullptr) step.callee = live.callee_entry->node;
    Column branch{{}, 1, live.branch.finish(Ending::Exact)};
    step.edges.reserve(live.edges.size());
    for (const LiveEdge& edge : std::exchange(live.edges, {})) {
      branch.table.push_back(static_cast<std::int64_t>(step.edges.size()));
      Histogram deltas = edge.deltas.finish(0);
      trace.members.front().events += deltas.count;
      node.exclusive += deltas.sum;
      trace.length.whole += deltas.sum;
      if (deltas.count > 1) trace.length.repeated += deltas.sum;
      if (edge.target == nullptr) node.visits += deltas.count;
      step.edges.push_back({edge.target == nullptr ? Edge::kReturn : edge.target->index,
                            Variants<Histogram>::of(0, std::move(deltas))});
    }
    step.branch = Variants<Column>::of(0, std::move(branch));
    for (FieldFolder& field : std::exchange(live.fields, {}))
      step.fields.emplace_back().forms.push_back({PeerForm::Offset, Variants<Column>::of(0, field.finish())});
  }
  graph_ = {};
  return trace;
}

}  // namespace tracefold
