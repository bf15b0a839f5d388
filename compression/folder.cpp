#include "compression/folder.hpp"

#include <map>
#include <tuple>

namespace tracefold {
namespace {

constexpr std::size_t kEdgesToScan = 4;

/// Enters have the top bit, and the site in the 31 bits below it.
std::uint64_t key_of(const Event& event) {
  if (event.kind != EventKind::Enter) return static_cast<std::uint64_t>(event.kind);
  return 1ULL << 63U | std::uint64_t{event.site} << 32U | event.region;
}

}  // namespace

Folder::Folder(std::size_t counter_count, std::function<bool(RegionId)> splits_by_site)
    : counter_count_{counter_count}, splits_by_site_{std::move(splits_by_site)} {
  const std::uint32_t top = add_node(kNone, kNone, kUnknownSite);
  current_ = nodes_[top].entry;
}

[[gnu::always_inline]] inline Folder::LiveStep* Folder::follow_edge(const Event& event) {
  LiveStep& from = *current_;
  const Key key = key_of(event);
  if (from.edges.empty() || from.edges[from.latest_edge].key != key) [[unlikely]] {
    from.latest_edge = find_edge(key, event);
  }
  from.branch.add(static_cast<std::int64_t>(from.latest_edge));
  LiveEdge& edge = from.edges[from.latest_edge];
  edge.deltas.add(event.time - std::exchange(last_time_, event.time));
  return edge.target;
}

void Folder::consume(std::span<const Event> events) {
  if (!started_ && !events.empty()) {
    started_ = true;
    last_time_ = events.front().time;
  }
  for (const Event& event : events) {
    if (event.kind == EventKind::Enter) {
      LiveStep* call = follow_edge(event);
      callers_.push_back(call);
      current_ = call->callee_entry;
      if (event.size != 0) count(event, current_->node);
    } else if (event.kind == EventKind::Leave) {
      if (callers_.empty()) throw Error{"a region is left that was never entered"};
      follow_edge(event);
      if (event.size != 0) count(event, current_->node);
      current_ = callers_.back();
      callers_.pop_back();
    } else {
      current_ = follow_edge(event);
      fold_operation(event);
    }
  }
}

void Folder::fold_operation(const Event& event) {
  const std::int64_t* value = event.data;
  for (FieldFolder& field : current_->fields) {
    field.add(is_request(field.role()) ? requests_.encode(*value, field.role()) : *value);
    ++value;
  }
  nodes_[current_->node].summary.traffic.add(event);
}

void Folder::count(const Event& event, std::uint32_t node) {
  for (std::size_t i = 0; i < event.size; ++i) {
    const auto value = static_cast<std::uint64_t>(event.data[i]);
    nodes_[node].summary.counters[i] += event.kind == EventKind::Leave ? value : 0 - value;
  }
}

std::size_t Folder::find_edge(Key key, const Event& event) {
  std::vector<LiveEdge>& edges = current_->edges;
  const auto add_edge = [&] {
    edges.push_back({key, event.kind == EventKind::Leave ? nullptr : find_step(key, event), {}});
    return edges.size() - 1;
  };
  for (std::size_t index = 0; index < kEdgesToScan; ++index) {
    if (index == edges.size()) return add_edge();
    if (edges[index].key == key) return index;
  }
  return edge_ids_.find_or_add({std::uint64_t{current_->node} << 32U | current_->index, key}, add_edge);
}

Folder::LiveStep* Folder::find_step(Key key, const Event& event) {
  const std::uint32_t node = current_->node;
  return step_ids_.find_or_add({node, key}, [&] {
    if (is_operation(event.kind)) return add_step(node, event.kind, kUnknownSite);
    const SiteId site = splits_by_site_(event.region) ? event.site : kUnknownSite;
    const std::uint32_t callee = node_ids_.find_or_add({std::uint64_t{node} << 32U | event.region, site},
                                                       [&] { return add_node(node, event.region, site); });
    LiveStep* call = add_step(node, EventKind::Enter, event.site);
    call->callee_entry = nodes_[callee].entry;
    return call;
  });
}

std::uint32_t Folder::add_node(std::uint32_t parent, RegionId region, SiteId site) {
  const auto id = static_cast<std::uint32_t>(nodes_.size());
  FlowNode& summary = nodes_.emplace_back().summary;
  summary.parent = parent;
  summary.region = region;
  summary.site = site;
  summary.counters.resize(counter_count_);
  nodes_[id].entry = add_step(id, EventKind::Enter, kUnknownSite);
  return id;
}

Folder::LiveStep* Folder::add_step(std::uint32_t node, EventKind kind, SiteId site) {
  LiveStep& step = steps_.emplace_back();
  step.node = node;
  step.index = nodes_[node].steps++;
  step.kind = kind;
  step.site = site;
  for (const FieldSchema& field : schema_of(kind).fields) step.fields.emplace_back(field.role);
  return &step;
}

FoldedTrace Folder::finish(const Definitions& definitions, const LocationIds& ids) {
  if (!callers_.empty()) throw Error{"a region is entered and never left"};
  // The end of the stream is the way out of the top node, so that every step has an edge.
  follow_edge({.time = last_time_, .kind = EventKind::Leave});

  const Location& location = definitions.locations[ids.location];
  const RankList here = RankList::range(ids.location, 1);
  FoldedTrace trace{{}, location.duration};
  std::map<std::tuple<std::uint32_t, std::uint32_t, SiteId>, std::uint32_t> twins;
  for (const LiveNode& live : nodes_) {
    FlowNode& node = trace.nodes.emplace_back(live.summary);
    if (node.parent != kNone) node.region = ids.regions[node.region];
    node.site = ids.sites[node.site];
    node.twin = twins[{node.parent, node.region, node.site}]++;
    node.counters.assign(definitions.counters.size(), 0);
    for (std::size_t i = 0; i < ids.kept_counters.size(); ++i)
      node.counters[i] = live.summary.counters[ids.kept_counters[i]];
  }

  twins.clear();
  for (LiveStep& live : steps_) {
    Step& step = trace.nodes[live.node].steps.emplace_back();
    step.kind = live.kind;
    step.site = ids.sites[live.site];
    if (live.callee_entry != nullptr) {
      step.callee = live.callee_entry->node;
      step.twin = twins[{live.node, step.callee, step.site}]++;
    }
    Column branch{{}, 1, live.branch.finish(Ending::Exact)};
    for (const LiveEdge& edge : live.edges) {
      branch.table.push_back(static_cast<std::int64_t>(step.edges.size()));
      const std::uint32_t target = edge.target == nullptr ? Edge::kReturn : edge.target->index;
      step.edges.push_back({target, {{here, edge.deltas.finish(ids.location)}}});
    }
    step.branch.push_back({here, std::move(branch)});
    // An operation with a peer names its communicator first.
    for (FieldFolder& field : live.fields) {
      const bool is_peer = field.role() == FieldRole::Peer;
      const Membership self =
          is_peer ? membership_of(definitions, location.rank, live.fields.front().first_value())
                  : Membership{};
      step.fields.push_back(field.finish(ids.location, self));
    }
  }
  return trace;
}

}  // namespace tracefold
