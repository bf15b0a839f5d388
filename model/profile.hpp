#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "model/annotations.hpp"
#include "model/call_tree.hpp"
#include "model/stream.hpp"
#include "model/support/call_stack.hpp"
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
    return {counters_.data() + path * counter_count_, counter_count_};
  }
  [[nodiscard]] std::span<const std::uint64_t> counters(PathId path) const {
    return {counters_.data() + path * counter_count_, counter_count_};
  }

  Annotations& annotations() { return annotations_; }
  [[nodiscard]] const Annotations& annotations() const { return annotations_; }

  /// This profile with regions renumbered, and with the counters at the positions in `kept`.
  [[nodiscard]] Profile translated(std::span<const RegionId> regions,
                                   std::span<const std::uint32_t> kept) const;

 private:
  void grow();

  std::size_t counter_count_;
  CallTree tree_;
  GrowingArray<PathTotals> totals_;
  GrowingArray<std::uint64_t> counters_;
  Annotations annotations_;
};

class ProfileBuilder final : public EventSink {
 public:
  class Lane;

  explicit ProfileBuilder(std::size_t counter_count) : profile_{counter_count} {}

  void consume(std::span<const Event> events) override;
  [[nodiscard]] const Profile& profile() const { return profile_; }
  /// Once the regions that are open in `earlier` have been entered: their parameters' times run on here.
  void resume_parameters(const Profile& earlier);
  /// After the last event: frees all but the profile.
  void finish();

 private:
  struct Frame {
    Nanoseconds entered = 0;
    PathId path = CallTree::kTop;
  };
  struct Guess {
    RegionId region = kNone;
    PathId path = CallTree::kTop;
  };

  void correct_guess(std::size_t guess, PathId parent, RegionId region);
  void count(const Event& event, PathId path);

  Profile profile_;
  CallStack<Frame> stack_;
  /// Two for each path: what was last entered first inside it, and first after it. A right guess spares the
  /// look-up.
  GrowingArray<Guess> guesses_{2};
  std::size_t next_guess_ = 0;
};

/// Takes no counters, no annotations, and no leave of a region that has a parameter.
class ProfileBuilder::Lane {
 public:
  explicit Lane(ProfileBuilder& builder)
      : builder_{builder}, top_{builder.stack_.lend_top()}, guess_{builder.next_guess_} {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() {
    builder_.stack_.return_top(top_);
    builder_.next_guess_ = guess_;
  }

  void enter(RegionId region, SiteId /*site*/, Nanoseconds time) {
    if (builder_.guesses_[guess_].region != region) [[unlikely]] {
      builder_.correct_guess(guess_, top_->path, region);
    }
    const PathId path = builder_.guesses_[guess_].path;
    guess_ = std::size_t{2} * path;
    ++top_;
    top_->entered = time;
    top_->path = path;
  }

  void leave(RegionId /*region*/, Nanoseconds time) {
    const Nanoseconds length = time - top_->entered;
    PathTotals& totals = builder_.profile_.totals(top_->path);
    guess_ = std::size_t{2} * top_->path + 1;
    --top_;
    ++totals.visits;
    totals.inclusive += length;
    if (length < totals.shortest || length > totals.longest) [[unlikely]] {
      totals.shortest = std::min(totals.shortest, length);
      totals.longest = std::max(totals.longest, length);
    }
  }

  void operation(const Event& event) { builder_.profile_.totals(top_->path).traffic.add(event); }

  [[nodiscard]] PathId path() const { return top_->path; }

 private:
  ProfileBuilder& builder_;
  Frame* top_;
  std::size_t guess_;
};

}  // namespace tracefold
