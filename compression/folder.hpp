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

/// Folds one location's events as they arrive, in constant time per event and in bounded memory. Its traces
/// have the events' own ids and location 0, until they are adopted.
class Folder final : public EventSink {
 public:
  static constexpr std::size_t kDefaultMemory = std::size_t{64} << 20U;

  struct Setup {
    std::size_t counter_count = 0;
    std::function<bool(RegionId)> splits_by_site;  ///< Which regions get a node for each call site.
    std::size_t memory = kDefaultMemory;
    std::function<void(const FoldedTrace&)> spill;  ///< Takes a stretch whenever the memory is used up.
  };

  explicit Folder(Setup setup);

  void consume(std::span<const Event> events) override;

  /// Call once, after the last Leave. Gives all events, or else the last stretch.
  FoldedTrace finish();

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

  using Pair = std::pair<std::uint64_t, std::uint64_t>;

  /// All that starts afresh with a stretch.
  struct Graph {
    std::deque<LiveStep> steps;
    std::deque<LiveNode> nodes;
    FlatMap<Pair, std::size_t> edge_ids;
    FlatMap<Pair, LiveStep*> step_ids;
    FlatMap<Pair, std::uint32_t> node_ids;
    RequestSteps requests;
    std::size_t memory = 0;
    std::uint64_t events = 0;
  };

  void start_graph();
  void spill();
  FoldedTrace take_trace();
  LiveEdge& take_edge(const Event& event);
  LiveStep* follow_edge(const Event& event);
  void enter(LiveStep* call);
  void leave();
  std::size_t find_edge(Key key, const Event& event);
  LiveStep* find_step(Key key, const Event& event);
  std::uint32_t add_node(std::uint32_t parent, RegionId region, SiteId site);
  LiveStep* add_step(std::uint32_t node, EventKind kind, SiteId site);
  void fold_operation(const Event& event);
  void count(const Event& event, std::uint32_t node);

  Setup setup_;
  Graph graph_;
  std::size_t spill_at_;
  std::uint32_t reopened_ = 0;
  bool has_spilled_ = false;
  LiveStep* current_ = nullptr;
  std::vector<LiveStep*> callers_;
  bool started_ = false;
  Nanoseconds last_time_ = 0;
};

}  // namespace tracefold
