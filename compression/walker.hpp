#pragma once

#include <span>
#include <vector>

#include "compression/folded_trace.hpp"

namespace tracefold {

/// Follows one location's way through the flow graphs, without fields and times.
class Walker {
 public:
  /// An edge that this location takes, and the event on it.
  struct Exit {
    EventKind kind = EventKind::Leave;
    RegionId region = 0;
    SiteId site = kUnknownSite;
    std::uint32_t target = kNone;  ///< The place of the call or operation.
    std::uint32_t next = kNone;    ///< The same, or the callee's entry.
    const Edge* edge = nullptr;
  };
  /// A step that this location visits.
  struct Place {
    PatternCursor branch;
    std::uint32_t first_exit = 0;
    std::uint32_t exit_count = 0;
    std::uint32_t node = 0;
    std::uint32_t step = 0;
  };

  Walker(const FoldedTrace& trace, std::uint32_t location);

  [[nodiscard]] std::uint64_t events_left() const { return events_left_; }
  /// The index of the next event's exit.
  std::uint32_t peek() {
    Place& place = places_[current_];
    const auto pick = static_cast<std::uint64_t>(place.branch.peek());
    if (pick >= place.exit_count) throw Error{kNoSuchEdge};
    return place.first_exit + static_cast<std::uint32_t>(pick);
  }
  /// Takes that exit, if there are events left.
  std::uint32_t next() {
    const std::uint32_t index = peek();
    places_[current_].branch.next();
    const Exit& exit = exits_[index];
    if (exit.kind == EventKind::Leave) {
      if (callers_.empty()) throw Error{kWrongCount};
      current_ = callers_.back();
      callers_.pop_back();
    } else {
      if (exit.kind == EventKind::Enter) callers_.push_back(exit.target);
      current_ = exit.next;
    }
    --events_left_;
    return index;
  }
  /// As next() for each, but quicker.
  void take(std::span<std::uint32_t> taken);
  struct Repeats {
    std::uint64_t calls = 0;
    std::uint32_t enter = 0;  ///< Exits.
    std::uint32_t leave = 0;
  };
  /// After a Leave: passes over the calls from the same step that follow at once and have no events inside.
  Repeats skip_empty_repeats();
  /// After the last event: throws unless the loops end here too.
  void finish();

  [[nodiscard]] std::span<const Exit> exits() const { return exits_; }
  [[nodiscard]] std::span<const Place> places() const { return places_; }
  /// The places of the open calls, the outermost first.
  [[nodiscard]] const std::vector<std::uint32_t>& callers() const { return callers_; }

 private:
  friend class FastForward;
  static constexpr const char* kNoSuchEdge = "a branch names an edge that does not exist";
  static constexpr const char* kWrongCount = "the loops do not give as many events as were recorded";

  std::vector<Place> places_;
  std::vector<Exit> exits_;
  std::uint32_t current_ = 0;
  std::vector<std::uint32_t> callers_;
  std::uint64_t events_left_;
};

}  // namespace tracefold
