#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "compression/field_coding.hpp"
#include "compression/field_folder.hpp"
#include "compression/folded_trace.hpp"
#include "compression/online_histogram.hpp"
#include "model/call_stack.hpp"
#include "model/stream.hpp"

namespace tracefold {

/// Folds one location's events as they arrive, in constant time per event and in bounded memory. Its traces
/// have the events' own ids and location 0, until they are adopted.
class Folder final : public EventSink {
 public:
  static constexpr std::size_t kDefaultMemory = std::size_t{64} << 20U;

  class Lane;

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

  // An operation's key is its kind. Enters have the top bit, and the site in the 31 bits below it.
  static constexpr Key kNoKey = 0;
  static constexpr Key kLeaveKey = static_cast<Key>(EventKind::Leave);
  static constexpr Key enter_key(RegionId region, SiteId site) {
    return Key{1} << 63U | Key{site} << 32U | region;
  }

  struct LiveEdge {
    Key key = 0;
    LiveStep* target = nullptr;  ///< Null for the way out.
    OnlineHistogram deltas;
  };

  struct LiveStep {
    Key latest_key = kNoKey;
    LiveEdge* latest_edge = nullptr;
    LiveStep* callee_entry = nullptr;
    ValueFolder branch;
    std::vector<LiveEdge> edges;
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
  };

  void start_graph();
  /// Returns itself.
  Folder& spill_if_full();
  void spill();
  FoldedTrace take_trace();
  LiveEdge& take_edge(LiveStep& from, Key key) {
    if (from.latest_key != key) [[unlikely]] {
      return take_other_edge(from, key);
    }
    from.branch.repeat();
    return *from.latest_edge;
  }
  LiveEdge& take_other_edge(LiveStep& from, Key key);
  std::size_t find_edge(LiveStep& from, Key key);
  LiveStep* find_step(std::uint32_t node, Key key);
  std::uint32_t add_node(std::uint32_t parent, RegionId region, SiteId site);
  LiveStep* add_step(std::uint32_t node, EventKind kind, SiteId site);
  void fold_operation(LiveStep& step, const Event& event);
  void count(const Event& event, std::uint32_t node);

  Setup setup_;
  Graph graph_;
  std::size_t spill_at_;
  std::uint32_t reopened_ = 0;
  bool has_spilled_ = false;
  LiveStep* current_ = nullptr;
  CallStack<LiveStep*> callers_;  ///< Null at the bottom.
  bool started_ = false;
  Nanoseconds last_time_ = 0;
};

/// Takes no counters, nor the first event of all.
class Folder::Lane {
 public:
  explicit Lane(Folder& folder)
      : folder_{folder.spill_if_full()},
        current_{folder.current_},
        caller_{folder.callers_.lend_top()},
        last_time_{folder.last_time_} {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() {
    folder_.current_ = current_;
    folder_.callers_.return_top(caller_);
    folder_.last_time_ = last_time_;
  }

  void enter(RegionId region, SiteId site, Nanoseconds time) {
    LiveStep* const call = follow_edge(enter_key(region, site), time);
    *++caller_ = call;
    current_ = call->callee_entry;
  }

  void leave(RegionId /*region*/, Nanoseconds time) {
    follow_edge(kLeaveKey, time);
    current_ = *caller_--;
  }

  void operation(const Event& event) {
    current_ = follow_edge(static_cast<Key>(event.kind), event.time);
    folder_.fold_operation(*current_, event);
  }

  [[nodiscard]] std::uint32_t node() const { return current_->node; }

 private:
  LiveStep* follow_edge(Key key, Nanoseconds time) {
    LiveEdge& edge = folder_.take_edge(*current_, key);
    edge.deltas.add(time - std::exchange(last_time_, time));
    return edge.target;
  }

  Folder& folder_;
  LiveStep* current_;
  LiveStep** caller_;
  Nanoseconds last_time_;
};

}  // namespace tracefold
