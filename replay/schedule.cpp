#include "replay/schedule.hpp"

namespace tracefold::replay {

Schedule::Schedule(const tfold::Reader& file, std::uint32_t location, const Options& options,
                   const Survey& survey, const JobRounds& rounds)
    : gaps_{file, location, options, survey.factor},
      scale_{options.compute_scale},
      timers_{rounds.timers_of(location, survey)} {
  while (read_ahead(UINT64_MAX)) {
  }
}

void Schedule::read_more(std::uint64_t most_events) {
  // Polls that come faster than they can be paced one by one are made in bursts of this many.
  constexpr std::uint64_t kLongestBurst = 256;
  Entry& entry = at(read_);
  if (!gaps_.read(entry.gap, most_events)) return;
  entry.compute = scale_ * entry.gap.own();
  entry.lag = 0;
  has_ended_ = entry.gap.is_end;
  if (!join_to_latest(entry)) ++read_;

  const Gap& latest = at(read_ - 1).gap;
  if (latest.ends_round) {
    if (const auto timer = timers_.find(*latest.ends_round); timer != timers_.end())
      draw_round(timer->second);
  } else if (!latest.call.is_in_finalize && read_ - taken_ + 2 < kEntries &&
             (may_be_drawn(gaps_.open_round()) || (latest.is_spin && latest.call.repeats < kLongestBurst))) {
    return;
  }
  timed_ = read_;
}

/// So that any number of polls fit into a round that is held back.
bool Schedule::join_to_latest(const Entry& entry) {
  if (read_ == timed_) return false;
  Entry& latest = at(read_ - 1);
  const auto kind_of = [](const Gap& gap) {
    return std::tuple{gap.is_repeat, gap.is_spin, gap.is_waiting, gap.call.region, gap.call.is_in_finalize};
  };
  if (!entry.gap.is_repeat || kind_of(entry.gap) != kind_of(latest.gap)) return false;
  latest.gap.call.repeats += entry.gap.call.repeats;
  latest.gap.call.compute_before += entry.gap.call.compute_before;
  latest.gap.call.duration += entry.gap.call.duration;
  latest.compute += entry.compute;
  return true;
}

bool Schedule::may_be_drawn(RoundKey open) const {
  const auto timer = timers_.lower_bound(open);
  return timer != timers_.end() && timer->first.before == open.before &&
         (open.first == kUnknownSite || timer->first.first == open.first);
}

/// The gaps share the round's time as their means do.
void Schedule::draw_round(RoundTimer& timer) {
  double expected = 0;
  double spinning = 0;
  for (std::uint64_t index = timed_; index < read_; ++index) {
    const Gap& gap = at(index).gap;
    if (gap.is_spin) {
      spinning += static_cast<double>(gap.call.compute_before + gap.call.duration);
    } else {
      expected += at(index).compute;
    }
  }
  const RhythmSampler::Time drawn = timer.next(spinning);
  if (expected <= 0) {
    at(timed_).compute += scale_ * drawn.whole;
    return;
  }
  for (std::uint64_t index = timed_; index < read_; ++index) {
    Entry& entry = at(index);
    if (entry.gap.is_spin) continue;
    const double share = scale_ * entry.compute / expected;
    entry.compute = share * drawn.whole;
    entry.lag = share * drawn.lag;
  }
}

}  // namespace tracefold::replay
