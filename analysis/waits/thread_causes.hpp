#pragma once

#include "analysis/waits/beat_reader.hpp"
#include "analysis/waits/cast.hpp"
#include "analysis/waits/figures.hpp"

namespace tracefold::waits {

/// A wait, as it is handed to the thread that caused it. Call paths have the run's numbers.
struct Blame {
  struct Head {
    std::uint32_t delayer = 0;
    std::uint32_t waiter = 0;
    std::uint64_t beat = 0;
    Instant in_step = 0;
    double waited = 0;
    double spread = 0;    ///< The later waiting that this wait has caused.
    double discount = 0;  ///< Of both; see Link.
    Spot waiting_call;
    WaitKind kind{};
    bool is_critical = false;
  };
  Head head;
  std::vector<Share> shares;  ///< What the waiter did since the two were in step.
};

/// What the threads of one process share.
struct BlameDesk {
  Pool<Blame> blames;
  std::function<void(std::uint32_t blame)> send;
  ShareSum own;
  ShareSum theirs;
  std::vector<Share> interval;
  double slices_a_nanosecond = 0;
};

/// Walks one thread backwards. It stops at a call until all who waited for it have said what that cost.
class ThreadCauses {
 public:
  ThreadCauses(std::uint32_t location, BeatReader beats, const std::vector<PathId>& paths, Cast::Staff staff,
               bool ends_last);

  /// Goes back to `horizon` at most. Returns the number of beats.
  std::uint64_t run(BlameDesk& desk, Instant horizon);
  /// True if it can now go on.
  bool take(BlameDesk& desk, std::uint32_t blame);
  /// The horizon that would let it go on, or kBeforeAll if it needs something else.
  [[nodiscard]] Instant wanted_horizon() const;
  void finish(ThreadResult& result) const;

 private:
  struct Pending {
    std::uint64_t beat;
    std::uint32_t blame;
  };
  /// Each nanosecond that this thread waited after `since` has caused that much more waiting.
  struct Spread {
    Instant since;
    double rate;
    double discount;
  };

  void leave_call(BlameDesk& desk);
  void enter_call(BlameDesk& desk);
  Instant sum_since(BlameDesk& desk, Instant time, std::vector<Share>& shares);
  void charge(BlameDesk& desk, const Blame& blame, Instant own_waiting);
  void spread(const Spread& added);
  void book(PathId path, Instant time);

  std::uint32_t location_;
  BeatReader beats_;
  const std::vector<PathId>& paths_;
  Cast::Staff staff_;
  bool ends_last_;
  bool is_in_span_ = false;
  bool is_critical_ = false;
  bool is_in_call_ = false;
  bool is_stopped_ = false;

  std::vector<Pending> pending_;  ///< A heap.
  std::vector<std::uint32_t> due_;
  std::vector<Spread> spreads_;  ///< A heap.
  double rate_ = 0;
  double discount_rate_ = 0;

  std::vector<std::pair<Instant, Instant>> busy_and_critical_;  ///< By the thread's own paths.
  Tally<WideKey, Link> links_;
  std::array<double, kSlices> cost_by_slice_{};
};

}  // namespace tracefold::waits
