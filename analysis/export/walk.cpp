#include "analysis/export/walk.hpp"

#include <cmath>
#include <queue>
#include <set>

#include "model/support/progress.hpp"

namespace tracefold {
namespace {

using Kind = Milestone::Kind;

class MilestoneWalk {
 public:
  MilestoneWalk(Outline& outline, const Definitions& definitions, const Selection& selection,
                std::optional<Pace> pace)
      : outline_{outline},
        selection_{selection},
        walk_{{}, pace, std::vector<Nanoseconds>(definitions.locations.size())},
        messages_{outline, selection, walk_.verdicts},
        collectives_{outline, selection, walk_.verdicts},
        lacks_messages_{definitions.run.lacks_messages},
        ranks_(definitions.processes.size()) {
    constexpr std::size_t kMilestonesInMemory = 1U << 16U;
    const std::size_t batch =
        std::clamp<std::size_t>(kMilestonesInMemory / definitions.locations.size(), 16, 1024);
    for (std::uint32_t location = 0; location < definitions.locations.size(); ++location) {
      Thread& thread = threads_.emplace_back(
          Thread{{outline.milestones, outline.passages[location].milestones, pace.has_value(), batch},
                 definitions.locations[location].rank});
      if (thread.cursor.at_end()) continue;
      const Outline::Passage& passage = outline.passages[location];
      ++ranks_[thread.rank].running;
      ranks_[thread.rank].ends_early |= passage.ends_early;
      thread.due = thread.cursor.current().source_time;
      if (passage.communicates) begin_ = std::min(begin_, thread.due + passage.lag);
      ready_.emplace(thread.due, location);
    }
  }

  Walk run() && {
    Progress progress{walk_.pace ? "synthesizing times" : "pairing messages", outline_.milestones.size()};
    while (!ready_.empty() || !blocked_.empty()) {
      const bool is_stuck = ready_.empty();
      if (is_stuck) wake_earliest();
      const std::uint32_t location = ready_.top().second;
      ready_.pop();
      if (!pass_milestone(location, is_stuck)) continue;
      progress.advance(1);
      move_on(location);
    }
    messages_.finish();
    collectives_.finish();
    if (drawn_end_ > begin_ && end_ > begin_)
      walk_.overrun = (static_cast<double>(end_ - begin_) / static_cast<double>(drawn_end_ - begin_)) - 1;
    return std::move(walk_);
  }

 private:
  struct Thread {
    MilestoneCursor cursor;
    std::uint32_t rank = 0;
    Nanoseconds due = 0;   ///< When it gets to its current milestone.
    Nanoseconds debt = 0;  ///< How far it was held back, less what it has won back since.
  };

  struct Rank {
    std::uint32_t running = 0;  ///< Its threads that have milestones left.
    bool ends_early = false;
  };

  /// What is waited for: a certain Send of a rank, any send of a rank (Post), or a Join on a communicator.
  using Cause = std::pair<Kind, std::uint32_t>;

  /// False if it has to wait.
  bool pass_milestone(std::uint32_t location, bool is_forced) {
    Thread& thread = threads_[location];
    Milestone& milestone = thread.cursor.current();
    const End end{thread.cursor.id(), milestone, thread.rank, location};
    // Once beyond, a thread waits for nothing, and its sends are as good as unread.
    const bool is_beyond = thread.due >= kBeyond;
    ranks_[thread.rank].ends_early |= is_beyond;
    const std::optional<Nanoseconds> cause = is_beyond ? 0 : time_of_cause(end, is_forced);
    if (!cause) return false;
    milestone.time = walk_.pace && *cause != 0 ? std::max(thread.due, *cause + 1) : thread.due;
    thread.debt += milestone.time - thread.due;
    switch (milestone.kind) {
      case Kind::Send:
        if (const std::uint32_t receiver = messages_.send(end);
            blocked_.erase({{Kind::Send, thread.rank}, receiver}) > 0)
          ready_.emplace(threads_[receiver].due, receiver);
        wake({Kind::Post, thread.rank});
        break;
      case Kind::Post: messages_.post(end); break;
      case Kind::Complete: messages_.complete(end); break;
      case Kind::Join:
        if (collectives_.join(end)) wake({Kind::Join, milestone.comm});
        break;
      case Kind::Finish: collectives_.leave(end); break;
      default: break;
    }
    return true;
  }

  /// 0 if there is none. If it has not happened yet, blocks the location.
  std::optional<Nanoseconds> time_of_cause(const End& end, bool is_forced) {
    const MilestoneId start = end.milestone.start;
    Cause cause;
    if (end.milestone.kind == Kind::Complete) {
      const std::optional<Nanoseconds> sent = messages_.sent_at(start);
      const std::optional<Nanoseconds> filled = walk_.pace ? messages_.lane_filled_at(start) : 0;
      if (sent && filled) return std::max(*sent, *filled);
      cause = {filled ? Kind::Send : Kind::Post, messages_.sender_of(start)};
      if (ranks_[cause.second].running == 0) return time_of_unread_send(end, ranks_[cause.second]);
      // With recorded times, a receive before its send is itself a sign of a lane that is out of line.
      const bool is_suspect = is_forced || (!walk_.pace && end.milestone.time < selection_.from);
      if (is_suspect && messages_.realign(start)) return 0;
    } else if (end.milestone.kind == Kind::Finish) {
      if (const auto joined = collectives_.joined_at(start)) return joined;
      cause = {Kind::Join, collectives_.comm_of(start)};
    } else {
      return 0;
    }
    if (!is_forced) {
      blocked_.emplace(cause, end.location);
      return std::nullopt;
    }
    if (selection_.has_time(threads_[end.location].due)) ++walk_.forced;
    return 0;
  }

  /// For a receive whose sender has no milestones left.
  Nanoseconds time_of_unread_send(const End& end, const Rank& sender) {
    if (!walk_.pace || !sender.ends_early) return 0;
    const Nanoseconds due = threads_[end.location].due;
    if (due < selection_.from && messages_.realign(end.milestone.start)) return 0;
    if (!lacks_messages_) return kBeyond;
    // The send may as well be missing from the trace, and then the receiver would never go on.
    if (due <= selection_.to) ++walk_.forced;
    return 0;
  }

  void move_on(std::uint32_t location) {
    Thread& thread = threads_[location];
    const Milestone passed = thread.cursor.current();
    if (outline_.passages[location].communicates && passed.time < kBeyond) {
      end_ = std::max(end_, passed.time);
      drawn_end_ = std::max(drawn_end_, passed.source_time);
    }
    thread.cursor.advance();
    if (!thread.cursor.at_end()) {
      thread.due = next_due(thread, passed, thread.cursor.current());
      ready_.emplace(thread.due, location);
      return;
    }
    walk_.ends[location] = passed.time;
    if (--ranks_[thread.rank].running > 0) return;
    wake({Kind::Send, thread.rank});
    wake({Kind::Post, thread.rank});
  }

  /// Drawn times inside MPI hold the average wait already, so a thread that was held back waits that much
  /// less.
  Nanoseconds next_due(Thread& thread, const Milestone& passed, const Milestone& next) const {
    if (!walk_.pace) return next.source_time;
    const Pace pace = next.is_fixed ? Pace{} : *walk_.pace;
    const Nanoseconds waited = next.waited - passed.waited;
    const Nanoseconds worked = next.source_time - passed.source_time - waited;
    const Nanoseconds waiting = Pace::scaled(waited, pace.waiting);
    const Nanoseconds won_back = std::min(thread.debt, waiting);
    thread.debt -= won_back;
    return passed.time + Pace::scaled(worked, pace.working) + waiting - won_back;
  }

  void wake(Cause cause) {
    for (auto entry = blocked_.lower_bound({cause, 0}); entry != blocked_.end() && entry->first == cause;
         entry = blocked_.erase(entry))
      ready_.emplace(threads_[entry->second].due, entry->second);
  }

  /// A receive goes first: its send may be missing from the trace, while a collective's members are all
  /// there.
  void wake_earliest() {
    const auto earliest = std::ranges::min_element(blocked_, {}, [this](const auto& entry) {
      return std::pair{entry.first.first, threads_[entry.second].due};
    });
    ready_.emplace(threads_[earliest->second].due, earliest->second);
    blocked_.erase(earliest);
  }

  using Due = std::pair<Nanoseconds, std::uint32_t>;

  const Outline& outline_;
  const Selection& selection_;
  Walk walk_;
  MessagePairing messages_;
  CollectivePairing collectives_;
  bool lacks_messages_;
  std::vector<Thread> threads_;
  std::vector<Rank> ranks_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> ready_;
  std::set<std::pair<Cause, std::uint32_t>> blocked_;
  Nanoseconds begin_ = UINT64_MAX, end_ = 0, drawn_end_ = 0;
};

}  // namespace

Walk walk_recorded(Outline& outline, const Definitions& definitions, const Selection& selection) {
  return MilestoneWalk{outline, definitions, selection, std::nullopt}.run();
}

/// Ranks draw their slow moments independently, so they wait for each other more than they did. From level 2
/// down to 1 the drawn waiting gives way, and below that the working time too.
Walk walk_synthesized(Outline& outline, const Definitions& definitions, const Selection& selection) {
  constexpr double kTolerance = 0.005;
  constexpr double kToleranceForWork = 0.02;
  constexpr double kLeastWork = 0.1;
  constexpr int kMostRefinements = 5;
  struct Trial {
    double level, overrun;
  };
  Walk walk;
  const auto attempt = [&](double level) -> Trial {
    walk =
        MilestoneWalk{outline, definitions, selection, Pace{std::min(level, 1.0), std::max(level - 1, 0.0)}}
            .run();
    return {level, walk.overrun};
  };
  Trial high = attempt(2);
  if (high.overrun <= kTolerance) return walk;
  Trial low = attempt(1);
  if (low.overrun > kToleranceForWork) {
    high = std::exchange(low, attempt(kLeastWork));
    // Then it is MPI_Init that is too long, and shortening the work would only make that wrong too.
    if (low.overrun > high.overrun / 2) low = attempt(1);
  }
  for (int left = kMostRefinements; left > 0 && low.overrun < 0 && std::abs(walk.overrun) > kTolerance;
       --left) {
    const Trial between =
        attempt(low.level + (high.level - low.level) * low.overrun / (low.overrun - high.overrun));
    (between.overrun < 0 ? low : high) = between;
    // The curve is convex, and would otherwise be approached from one side only.
    if (between.overrun < 0) high.overrun /= 2;
  }
  return walk;
}

}  // namespace tracefold
