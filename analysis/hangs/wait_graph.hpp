// Who waits for whom, and which of them can never go on.
#pragma once

#include <map>
#include <vector>

#include "analysis/hangs/scene.hpp"

namespace tracefold::hang {

/// One collective that a thread has long been held by.
struct Meeting {
  struct Guest {
    const Stop* stop;
    const Wait* wait;
  };
  CommId comm = kNone;
  std::uint32_t number = 0;  ///< 0 if unknown.
  std::vector<Guest> guests;
  std::vector<int> missing;  ///< Sorted, as are the next two.
  std::vector<int> started;  ///< They have started it or gone past it, and do not wait for it now.
  std::vector<int> unknown;
  bool is_sure = true;  ///< That none of the missing has started it.
};

/// Whether no member can leave that call before all have entered it.
bool synchronizes(std::string_view call);

/// Why a thread that seems stuck may go on after all.
enum Doubt : unsigned {
  kPolls = 1,
  kUnseenThreads = 2,
  kSlowTransfer = 4,
  kLooseCollective = 8,
};

/// A rank is free if it runs, or if what it waits for can come from free ranks. Each request of a wait may be
/// the only one that is left, so one free peer is enough.
class WaitGraph {
 public:
  explicit WaitGraph(const Scene& scene);

  struct Step {
    const Stop* stop = nullptr;
    const Wait* wait = nullptr;
    Rank target = 0;
  };

  [[nodiscard]] const std::vector<Meeting>& meetings() const { return meetings_; }
  [[nodiscard]] bool seems_stuck(Rank rank) const { return !free_[rank]; }
  /// Even if all doubts come true.
  [[nodiscard]] bool is_stuck(Rank rank) const { return !maybe_free_[rank]; }
  [[nodiscard]] unsigned doubts_about(Rank rank) const { return doubts_[rank]; }
  /// Of a rank that seems stuck: its most telling wait for another such. It has no stop if the rank is
  /// through.
  [[nodiscard]] const Step& step_of(Rank rank) const { return steps_[rank]; }
  [[nodiscard]] std::vector<std::vector<Step>> cycles() const;

 private:
  /// The ranks come first.
  using NodeId = std::uint32_t;
  struct Node {
    std::vector<NodeId> needs;
    bool needs_all = false;
    bool is_free = false;
  };
  struct Edge {
    const Stop* stop;
    const Wait* wait;
    NodeId node;
  };

  void find_meetings();
  void call_roll(Meeting& meeting) const;
  void add_rank(Rank rank);
  void add_waits(const Stop& stop);
  std::optional<NodeId> node_for(const Stop& stop, const Wait& wait);
  std::optional<NodeId> node_for_collective(const Stop& stop, const Wait& wait);
  NodeId node_for_group(std::span<const int> ranks, bool needs_all);
  [[nodiscard]] std::vector<bool> spread_freedom(bool with_doubts) const;
  [[nodiscard]] int merit_of(Rank target) const;
  void choose_steps();

  const Scene& scene_;
  std::vector<Meeting> meetings_;
  std::unordered_map<const Wait*, std::size_t> meeting_of_;
  std::vector<Node> nodes_;
  std::map<std::pair<const int*, bool>, NodeId> groups_;
  std::vector<Edge> edges_;
  std::vector<unsigned> doubts_;
  std::vector<bool> free_;
  std::vector<bool> maybe_free_;
  std::vector<Step> steps_;
};

}  // namespace tracefold::hang
