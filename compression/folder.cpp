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

/// Enters have the top bit, and the site in the 31 bits below it.
std::uint64_t key_of(const Event& event) {
  if (event.kind != EventKind::Enter) return static_cast<std::uint64_t>(event.kind);
  return 1ULL << 63U | std::uint64_t{event.site} << 32U | event.region;
}

}  // namespace

Folder::Folder(Setup setup) : setup_{std::move(setup)}, spill_at_{share_for_folding(setup_.memory)} {
  start_graph();
}

void Folder::start_graph() { current_ = graph_.nodes[add_node(kNone, kNone, kUnknownSite)].entry; }

[[gnu::always_inline]] inline Folder::LiveEdge& Folder::take_edge(const Event& event) {
  LiveStep& from = *current_;
  const Key key = key_of(event);
  if (from.edges.empty() || from.edges[from.latest_edge].key != key) [[unlikely]] {
    from.latest_edge = find_edge(key, event);
  }
  from.branch.add(static_cast<std::int64_t>(from.latest_edge), graph_.memory);
  return from.edges[from.latest_edge];
}

[[gnu::always_inline]] inline Folder::LiveStep* Folder::follow_edge(const Event& event) {
  LiveEdge& edge = take_edge(event);
  edge.deltas.add(event.time - std::exchange(last_time_, event.time));
  return edge.target;
}

inline void Folder::enter(LiveStep* call) {
  callers_.push_back(call);
  current_ = call->callee_entry;
}

inline void Folder::leave() {
  current_ = callers_.back();
  callers_.pop_back();
}

void Folder::consume(std::span<const Event> events) {
  if (events.empty()) return;
  if (!std::exchange(started_, true)) last_time_ = events.front().time;
  if (graph_.memory > spill_at_ && setup_.spill) [[unlikely]] {
    spill();
  }
  graph_.events += events.size();
  for (const Event& event : events) {
    if (event.kind == EventKind::Enter) {
      enter(follow_edge(event));
      if (event.size != 0) count(event, current_->node);
    } else if (event.kind == EventKind::Leave) {
      if (callers_.empty()) throw Error{"a region is left that was never entered"};
      follow_edge(event);
      if (event.size != 0) count(event, current_->node);
      leave();
    } else {
      current_ = follow_edge(event);
      fold_operation(event);
    }
  }
}

void Folder::spill() {
  std::vector<Event> open;
  open.reserve(callers_.size());
  for (const LiveStep* call : callers_)
    open.push_back({.region = graph_.nodes[call->callee_entry->node].summary.region, .site = call->site});
  has_spilled_ = true;
  setup_.spill(take_trace());
  start_graph();
  for (const Event& event : open) enter(take_edge(event).target);
  reopened_ = static_cast<std::uint32_t>(open.size());
  // Open calls that fill the memory by themselves must not make every batch a stretch.
  spill_at_ = std::max(share_for_folding(setup_.memory), 2 * graph_.memory);
}

void Folder::fold_operation(const Event& event) {
  const std::int64_t* value = event.data;
  for (FieldFolder& field : current_->fields) {
    field.add(is_request(field.role()) ? graph_.requests.encode(*value, field.role()) : *value,
              graph_.memory);
    ++value;
  }
  graph_.nodes[current_->node].summary.traffic.add(event);
}

void Folder::count(const Event& event, std::uint32_t node) {
  for (std::size_t i = 0; i < event.size; ++i) {
    const auto value = static_cast<std::uint64_t>(event.data[i]);
    graph_.nodes[node].summary.counters[i] += event.kind == EventKind::Leave ? value : 0 - value;
  }
}

std::size_t Folder::find_edge(Key key, const Event& event) {
  std::vector<LiveEdge>& edges = current_->edges;
  const auto add_edge = [&] {
    graph_.memory += kEdgeMemory;
    edges.push_back({key, event.kind == EventKind::Leave ? nullptr : find_step(key, event), {}});
    return edges.size() - 1;
  };
  for (std::size_t index = 0; index < kEdgesToScan; ++index) {
    if (index == edges.size()) return add_edge();
    if (edges[index].key == key) return index;
  }
  return graph_.edge_ids.find_or_add({std::uint64_t{current_->node} << 32U | current_->index, key}, add_edge);
}

Folder::LiveStep* Folder::find_step(Key key, const Event& event) {
  const std::uint32_t node = current_->node;
  return graph_.step_ids.find_or_add({node, key}, [&] {
    if (is_operation(event.kind)) return add_step(node, event.kind, kUnknownSite);
    const SiteId site = setup_.splits_by_site(event.region) ? event.site : kUnknownSite;
    const std::uint32_t callee =
        graph_.node_ids.find_or_add({std::uint64_t{node} << 32U | event.region, site},
                                    [&] { return add_node(node, event.region, site); });
    LiveStep* call = add_step(node, EventKind::Enter, event.site);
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
  if (!callers_.empty()) throw Error{"a region is entered and never left"};
  return take_trace();
}

FoldedTrace Folder::take_trace() {
  // The end is the way out of the top node, so that every step has an edge.
  const Event way_out{.kind = EventKind::Leave};
  for (take_edge(way_out); !callers_.empty(); take_edge(way_out)) leave();
  graph_.edge_ids = {};
  graph_.step_ids = {};
  graph_.node_ids = {};

  FoldedTrace trace{{{0, graph_.events}}, has_spilled_, reopened_, {}, {}};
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
