#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/call_tree.hpp"
#include "model/stream.hpp"
#include "model/traffic.hpp"

namespace tracefold {

struct PathTotals {
  std::uint64_t visits = 0;
  Nanoseconds inclusive = 0;
  Nanoseconds shortest = UINT64_MAX;  ///< Of one visit; above `longest` if unknown.
  Nanoseconds longest = 0;
  Traffic traffic;  ///< Without the callees'.

  void add(const PathTotals& other);
};

/// Totals by call path, of one location or summed over several.
class Profile {
 public:
  explicit Profile(std::size_t counter_count = 0)
      : counter_count_{counter_count}, totals_(1), counters_(counter_count) {}

  /// Finds or adds a path.
  PathId child(PathId parent, RegionId region) {
    const PathId id = tree_.child(parent, region);
    if (id == totals_.size()) [[unlikely]] {
      grow();
    }
    return id;
  }

  /// Adds a profile with the same counters, or with none.
  void add(const Profile& other);

  [[nodiscard]] const CallTree& tree() const { return tree_; }
  [[nodiscard]] std::size_t counter_count() const { return counter_count_; }
  PathTotals& totals(PathId path) { return totals_[path]; }
  [[nodiscard]] const PathTotals& totals(PathId path) const { return totals_[path]; }
  /// Inclusive.
  std::span<std::uint64_t> counters(PathId path) {
    return std::span{counters_}.subspan(path * counter_count_, counter_count_);
  }
  [[nodiscard]] std::span<const std::uint64_t> counters(PathId path) const {
    return std::span{counters_}.subspan(path * counter_count_, counter_count_);
  }

  /// This profile with regions renumbered, and with the counters at the positions in `kept`.
  [[nodiscard]] Profile translated(std::span<const RegionId> regions,
                                   std::span<const std::uint32_t> kept) const;

 private:
  void grow();

  std::size_t counter_count_;
  CallTree tree_;
  std::vector<PathTotals> totals_;
  std::vector<std::uint64_t> counters_;
};

class ProfileBuilder final : public EventSink {
 public:
  explicit ProfileBuilder(std::size_t counter_count) : profile_{counter_count} {}

  void consume(std::span<const Event> events) override;
  [[nodiscard]] const Profile& profile() const { return profile_; }

 private:
  struct Frame {
    PathId path = CallTree::kTop;
    Nanoseconds entered = 0;
    // The latest callee: in a loop, this spares the look-up.
    RegionId callee_region = kNone;
    PathId callee = CallTree::kTop;
  };

  Profile profile_;
  std::vector<Frame> stack_{Frame{}};
};

/// The sum over all locations of a trace.
Profile profile_of(EventSource& source);

}  // namespace tracefold
