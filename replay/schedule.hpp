#pragma once

#include <map>
#include <vector>

#include "replay/round_timer.hpp"

namespace tracefold::replay {

/// One thread's calls, each with the time to compute before it. It reads a little ahead: to the end of a
/// round whose time is to be drawn, and whenever the replay has time to spare.
class Schedule {
 public:
  struct Entry {
    Gap gap;
    double compute = 0;  ///< In nanoseconds, for all its repeats.
    double lag = 0;      ///< The part of that by which it keeps other ranks waiting, where that is known.
  };

  Schedule(const tfold::Reader& file, std::uint32_t location, const Options& options, const Survey& survey,
           const JobRounds& rounds);
  /// `all_totals` has every rank's Survey::rhythms, rank after rank.
  Schedule(const tfold::Reader& file, std::uint32_t location, const Options& options, const Survey& survey,
           std::span<const RoundTotals> all_totals)
      : Schedule{file, location, options, survey, JobRounds{file, all_totals, options.seed}} {}

  /// Valid until the next. Do not ask for one past the end.
  const Entry& next() {
    while (taken_ == timed_) read_more(UINT64_MAX);
    return at(taken_++);
  }

  /// False if there was no need.
  bool read_ahead(std::uint64_t most_events) {
    if (timed_ - taken_ >= kAhead || read_ - taken_ >= kEntries / 2 || has_ended_) return false;
    read_more(most_events);
    return true;
  }

 private:
  static constexpr std::uint64_t kAhead = 16;
  static constexpr std::uint64_t kEntries = 4 * RoundCutter::kMostCalls;

  Entry& at(std::uint64_t index) { return ring_[index % kEntries]; }
  void read_more(std::uint64_t most_events);
  bool join_to_latest(const Entry& entry);
  [[nodiscard]] bool may_be_drawn(RoundKey open) const;
  void draw_round(RoundTimer& timer);

  GapReader gaps_;
  double scale_;
  std::map<RoundKey, RoundTimer> timers_;
  std::vector<Entry> ring_{kEntries};
  // Counts of entries.
  std::uint64_t taken_ = 0;
  std::uint64_t timed_ = 0;
  std::uint64_t read_ = 0;
  bool has_ended_ = false;
};

}  // namespace tracefold::replay
