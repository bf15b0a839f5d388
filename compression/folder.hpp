#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "compression/field_coding.hpp"
#include "compression/field_folder.hpp"
#include "compression/folded_trace.hpp"
#include "compression/online_histogram.hpp"
#include "model/stream.hpp"
#include "model/support/call_stack.hpp"
#include "model/support/gradual_map.hpp"

namespace tracefold {

/// Folds one location's events as they arrive, in constant time per event and in bounded memory. Its traces
/// have the events' own ids and location 0, until they are adopted.
class Folder final : public EventSink {
 public:
  static constexpr std::size_t kDefaultMemory = std::size_t{10} << 20U;

  class Lane;

  struct Setup {
    std::size_t counter_count = 0;
    std::function<bool(RegionId)> splits_by_site;  ///< Which regions get a node for each call site.
    std::size_t memory = kDefaultMemory;
    BlockSink* spill = nullptr;  ///< Takes stretches, a piece at a time, once the memory is used up.
  };

  /// Where a thread was, so that another folder can go on from there.
  struct Resumption {
    struct Call {
      RegionId region = 0;
      SiteId site = kUnknownSite;
      bool operator==(const Call&) const = default;
    };
    std::vector<Call> open;  ///< The outermost first.
    Nanoseconds last_time = 0;
    bool operator==(const Resumption&) const = default;
  };

  explicit Folder(Setup setup);

  void consume(std::span<const Event> events) override;

  [[nodiscard]] bool has_spilled() const { return has_spilled_; }
  /// After the last Leave: frees the graph. If the folder has spilled, this spills the rest.
  void close();
  /// Call once, after the last Leave, and only if the folder has not spilled.
  FoldedTrace finish();
  /// The next stretch of those that were spilled or copied. Throws an Error if it is damaged.
  static FoldedTrace read(PieceReader& in);

  /// Advances a spill by a short slice. True once all stretches so far are wholly in the spill sink.
  bool settle();
  /// Only when settled, and neither copying nor closed. The copy is the stretch that a spill would give now.
  void start_copy(BlockSink& out);
  /// A short slice, and the only call that appends to `out`. True once all of the copy is there.
  bool continue_copy();
  [[nodiscard]] Resumption resumption() const;
  /// On a fresh folder with a spill sink: makes its events the next stretch.
  void resume(const Resumption& from);

 private:
  // What each takes while it is live or on its way to the file, whichever is more.
  static constexpr std::size_t kNodeMemory = 400;
  static constexpr std::size_t kStepMemory = 320;
  static constexpr std::size_t kEdgeMemory = 200;
  static constexpr std::size_t kFieldMemory = 400;

  using Key = std::uint64_t;
  struct LiveStep;
  struct LiveNode;

  // An operation's key is its kind. Enters have the top bit, and the site in the 30 bits above the region.
  static constexpr Key kNoKey = 0;
  /// Each copy flips this in the keys that lanes look for, which sends every step down the slow path once.
  static constexpr Key kEraBit = Key{1} << 62U;
  static constexpr Key kLeaveKey = static_cast<Key>(EventKind::Leave);
  static constexpr Key enter_key(RegionId region, SiteId site) {
    return Key{1} << 63U | Key{site} << 32U | region;
  }

  struct LiveEdge {
    Key key = 0;
    LiveEdge* next = nullptr;    ///< Of the same step.
    LiveStep* target = nullptr;  ///< Null for the way out.
    std::uint32_t index = 0;     ///< In its step.
    std::uint32_t target_index = Edge::kReturn;
    OnlineHistogram deltas;
  };

  struct LiveStep {
    ValueFolder branch;
    Key latest_key = kNoKey;  ///< With the era.
    // Those of the latest edge, here so that a lane seldom has to fetch that.
    LiveStep* latest_target = nullptr;
    LiveStep* latest_callee_entry = nullptr;
    OnlineHistogram::Tally latest_tally;
    LiveEdge* latest_edge = nullptr;
    LiveEdge* first_edge = nullptr;
    LiveEdge* last_edge = nullptr;
    LiveStep* callee_entry = nullptr;
    std::uint32_t node = 0;
    std::uint32_t index = 0;  ///< In its node.
    std::uint32_t callee = 0;
    EventKind kind = EventKind::Enter;
    bool era = false;        ///< Unlike the folder's while a copy still needs it as it is.
    bool ends_copy = false;  ///< Whether the copy leaves the node from here.
    SiteId site = kUnknownSite;
    std::vector<FieldFolder> fields;
    LiveNode* owner = nullptr;
  };

  struct LiveNode {
    std::uint32_t parent = kNone;
    RegionId region = kNone;
    SiteId site = kUnknownSite;
    std::uint32_t steps = 0;
    LiveStep* entry = nullptr;
    Traffic traffic;
    std::vector<std::uint64_t> counters;
  };

  using Pair = std::pair<std::uint64_t, std::uint64_t>;

  /// All that starts afresh with a stretch.
  struct Graph : OnlineHistogram::Budget {
    std::deque<LiveEdge> edges;
    std::deque<LiveStep> steps;
    std::deque<LiveNode> nodes;
    GradualMap<Pair, LiveEdge*> edge_ids;  ///< Of steps that have many.
    GradualMap<Pair, LiveStep*> step_ids;
    GradualMap<Pair, std::uint32_t> node_ids;
    RequestSteps requests;
  };

  /// What is still to be saved of the graph before. Its pointers may dangle.
  struct Retired {
    std::deque<LiveNode> nodes;
    std::deque<LiveStep> steps;
    std::deque<LiveEdge> edges;  ///< Freed last, since they are in another order.
    std::size_t memory = 0;
  };

  /// Steps are copied in order, or just before they change.
  struct Copy {
    Copy(BlockSink& sink, std::size_t steps) : out{&sink}, steps_left{steps} {}

    BlockSink* out;
    std::size_t next_step = 0;  ///< In the retired graph, if there is one.
    std::size_t steps_left;
    PieceQueue pieces;
  };

  void start_graph();
  Folder& spill_if_full() {
    if (graph_.memory > tend_at_) [[unlikely]] {
      spill_some();
    }
    return *this;
  }
  void spill_some();
  void start_stretch();
  void reopen(std::span<const Resumption::Call> open);
  void retire_graph();
  void save_head(PieceQueue& out) const;
  void save_next();
  void save_rest();
  static void save_node(PieceQueue& out, const LiveNode& node);
  /// Returns the memory that was counted for it.
  static std::size_t save_step(PieceQueue& out, LiveStep& step, bool then_leaves);
  /// These two as well, or 0 if it is copied already.
  std::size_t copy_step(LiveStep& step);
  std::size_t copy_next_step();
  void copy_around(LiveStep& step);
  [[nodiscard]] std::size_t node_memory() const {
    return kNodeMemory + 2 * setup_.counter_count * sizeof(std::uint64_t);
  }
  void take_edge(LiveStep& from, Key key) {
    if (from.latest_key != (key | era_)) [[unlikely]] {
      return take_other_edge(from, key);
    }
    from.branch.repeat();
  }
  void take_other_edge(LiveStep& from, Key key);
  LiveEdge& find_edge(LiveStep& from, Key key);
  LiveEdge* add_edge(LiveStep& from, Key key);
  LiveStep* find_step(std::uint32_t node, Key key);
  std::uint32_t add_node(std::uint32_t parent, RegionId region, SiteId site);
  LiveStep* add_step(std::uint32_t node, EventKind kind, SiteId site);
  void fold_operation(LiveStep& step, const Event& event) {
    const std::int64_t* value = event.data;
    for (FieldFolder& field : step.fields) {
      field.add(is_request(field.role()) ? graph_.requests.encode(*value, field.role()) : *value,
                graph_.memory);
      ++value;
    }
    step.owner->traffic.add(event);
  }
  void count(const Event& event, std::uint32_t node);

  Setup setup_;
  Graph graph_;
  std::optional<Retired> retired_;
  std::optional<PieceQueue> saved_;
  std::optional<Copy> copy_;
  Key era_ = 0;
  std::size_t limit_;    ///< For both graphs together.
  std::size_t tend_at_;  ///< There is no spilling to do until the graph takes more.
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
    folder_.graph_.whole += last_time_ - std::exchange(folder_.last_time_, last_time_);
  }

  void enter(RegionId region, SiteId site, Nanoseconds time) {
    follow_edge(enter_key(region, site), time);
    *++caller_ = current_->latest_target;
    current_ = current_->latest_callee_entry;
  }

  void leave(RegionId /*region*/, Nanoseconds time) {
    follow_edge(kLeaveKey, time);
    current_ = *caller_--;
  }

  void operation(const Event& event) {
    follow_edge(static_cast<Key>(event.kind), event.time);
    current_ = current_->latest_target;
    folder_.fold_operation(*current_, event);
  }

  [[nodiscard]] std::uint32_t node() const { return current_->node; }

 private:
  void follow_edge(Key key, Nanoseconds time) {
    folder_.take_edge(*current_, key);
    const Nanoseconds delta = time - std::exchange(last_time_, time);
    if (!current_->latest_tally.add(delta)) [[unlikely]] {
      current_->latest_edge->deltas.add_unusual(current_->latest_tally, delta, folder_.graph_);
    }
  }

  Folder& folder_;
  LiveStep* current_;
  LiveStep** caller_;
  Nanoseconds last_time_;
};

}  // namespace tracefold
