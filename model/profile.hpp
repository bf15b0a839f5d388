#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "model/call_stack.hpp"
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
  class Lane;

  explicit ProfileBuilder(std::size_t counter_count) : profile_{counter_count} {}

  void consume(std::span<const Event> events) override;
  [[nodiscard]] const Profile& profile() const { return profile_; }
  /// After the last event: frees all but the profile.
  void finish();

 private:
  struct Frame {
    Nanoseconds entered = 0;
    PathId path = CallTree::kTop;
  };
  struct RecentPath {
    std::uint64_t key = UINT64_MAX;
    PathId path = CallTree::kTop;
  };
  static constexpr unsigned kRecentBits = 11;

  void find_path(RecentPath& recent, std::uint64_t key);
  void count(const Event& event, PathId path);

  Profile profile_;
  CallStack<Frame> stack_;
  /// In front of the tree's own table: a hit takes one probe, and no branch that depends on the program.
  std::vector<RecentPath> recent_ = std::vector<RecentPath>(std::size_t{1} << kRecentBits);
};

/// Takes no counters.
class ProfileBuilder::Lane {
 public:
  explicit Lane(ProfileBuilder& builder) : builder_{builder}, top_{builder.stack_.lend_top()} {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() { builder_.stack_.return_top(top_); }

  void enter(RegionId region, SiteId /*site*/, Nanoseconds time) {
    const std::uint64_t key = std::uint64_t{top_->path} << 32U | region;
    RecentPath& recent = builder_.recent_[top_bits_of_hash(key, kRecentBits)];
    ++top_;
    top_->entered = time;
    if (recent.key != key) [[unlikely]] {
      builder_.find_path(recent, key);
    }
    top_->path = recent.path;
  }

  void leave(RegionId /*region*/, Nanoseconds time) {
    const Nanoseconds length = time - top_->entered;
    PathTotals& totals = builder_.profile_.totals(top_->path);
    --top_;
    ++totals.visits;
    totals.inclusive += length;
    totals.shortest = std::min(totals.shortest, length);
    totals.longest = std::max(totals.longest, length);
  }

  void operation(const Event& event) { builder_.profile_.totals(top_->path).traffic.add(event); }

  [[nodiscard]] PathId path() const { return top_->path; }

 private:
  ProfileBuilder& builder_;
  Frame* top_;
};

/// The sum over all locations of a trace.
Profile profile_of(EventSource& source);

}  // namespace tracefold
