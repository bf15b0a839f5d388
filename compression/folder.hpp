#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "compression/field_coding.hpp"
#include "compression/field_folder.hpp"
#include "compression/folded_trace.hpp"
#include "compression/online_histogram.hpp"
#include "model/stream.hpp"

namespace tracefold {

/// Says what the ids in one location's events mean in the definitions of the whole run.
struct LocationIds {
  std::uint32_t location = 0;
  std::vector<RegionId> regions;
  std::vector<SiteId> sites;
  std::vector<std::uint32_t> kept_counters;  ///< For each of the run's counters, its position here.
};

/// Folds one location's events as they arrive, in constant time per event.
class Folder final : public EventSink {
 public:
  /// `splits_by_site` says which regions get a node for each call site.
  Folder(std::size_t counter_count, std::function<bool(RegionId)> splits_by_site);

  void consume(std::span<const Event> events) override;

  /// Call once, after the last Leave.
  FoldedTrace finish(const Definitions& definitions, const LocationIds& ids);

 private:
  using Key = std::uint64_t;
  struct LiveStep;

  struct LiveEdge {
    Key key = 0;
    LiveStep* target = nullptr;  ///< Null for the way out.
    OnlineHistogram deltas;
  };

  struct LiveStep {
    std::vector<LiveEdge> edges;
    std::size_t latest_edge = 0;
    ValueFolder branch;
    LiveStep* callee_entry = nullptr;
    std::uint32_t node = 0;
    std::uint32_t index = 0;  ///< In its node.
    EventKind kind = EventKind::Enter;
    SiteId site = kUnknownSite;
    std::vector<FieldFolder> fields;
  };

  struct LiveNode {
    FlowNode summary;
    LiveStep* entry = nullptr;
    std::uint32_t steps = 0;
  };

  LiveStep* follow_edge(const Event& event);
  std::size_t find_edge(Key key, const Event& event);
  LiveStep* find_step(Key key, const Event& event);
  std::uint32_t add_node(std::uint32_t parent, RegionId region, SiteId site);
  LiveStep* add_step(std::uint32_t node, EventKind kind, SiteId site);
  void fold_operation(const Event& event);
  void count(const Event& event, std::uint32_t node);

  std::size_t counter_count_;
  std::function<bool(RegionId)> splits_by_site_;
  std::deque<LiveStep> steps_;
  std::vector<LiveNode> nodes_;
  using Pair = std::pair<std::uint64_t, std::uint64_t>;
  FlatMap<Pair, std::size_t> edge_ids_;
  FlatMap<Pair, LiveStep*> step_ids_;
  FlatMap<Pair, std::uint32_t> node_ids_;

  LiveStep* current_ = nullptr;
  std::vector<LiveStep*> callers_;
  bool started_ = false;
  Nanoseconds last_time_ = 0;
  RequestAges requests_;
};

}  // namespace tracefold
