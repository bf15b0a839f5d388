#include "replay/schedule.hpp"

namespace tracefold::replay {

Schedule::Schedule(const tfold::Reader& file, std::uint32_t location, const Options& options,
                   const Survey& survey, std::span<const RoundTotals> all_totals)
    : gaps_{file, location, options, survey.factor}, scale_{options.compute_scale} {
  const Definitions& definitions = file.definitions();
  for (const auto& [key, index] : survey.rhythm_of) {
    std::vector<RoundTotals> by_rank;
    for (std::size_t at = index; at < all_totals.size(); at += survey.rhythms.size())
      by_rank.push_back(all_totals[at]);
    timers_.try_emplace(key, file.rhythms()[index], by_rank, definitions,
                        definitions.locations[location].rank, options.seed);
  }
  while (read_ahead(UINT64_MAX)) {
  }
}

void Schedule::read_more(std::uint64_t most_events) {
  Entry& entry = at(read_);
  if (!gaps_.read(entry.gap, most_events)) return;
  entry.compute = scale_ * entry.gap.own();
  entry.lag = 0;
  has_ended_ = entry.gap.is_end;
  if (!entry.gap.ends_round && join_to_latest(entry)) return;
  ++read_;
  if (entry.gap.ends_round) {
    if (const auto timer = timers_.find(*entry.gap.ends_round); timer != timers_.end())
      draw_round(timer->second);
  } else if (!entry.gap.call.is_in_finalize && read_ - taken_ + 2 < kEntries &&
             may_be_drawn(gaps_.open_round())) {
    return;
  }
  timed_ = read_;
}

/// So that any number of polls fit into a round that is held back.
bool Schedule::join_to_latest(const Entry& entry) {
  if (read_ == timed_) return false;
  Entry& latest = at(read_ - 1);
  RecordedCall& call = latest.gap.call;
  const RecordedCall& more = entry.gap.call;
  const auto is_plain = [](const RecordedCall& any) {
    return any.operations.empty() && any.arguments.empty() && !any.is_nested && !any.is_in_finalize;
  };
  // The first of them keeps its own gap.
  const bool latest_repeats =
      read_ - timed_ > 1 && at(read_ - 2).gap.call.site == call.site && is_plain(at(read_ - 2).gap.call);
  if (!latest_repeats || !is_plain(call) || !is_plain(more) || more.site != call.site ||
      more.region != call.region || entry.gap.is_spin != latest.gap.is_spin ||
      entry.gap.is_waiting != latest.gap.is_waiting)
    return false;
  call.repeats += more.repeats;
  call.compute_before += more.compute_before;
  call.duration += more.duration;
  latest.compute += entry.compute;
  return true;
}

bool Schedule::may_be_drawn(RoundKey open) const {
  open.last = kUnknownSite;
  const auto timer = timers_.lower_bound(open);
  return timer != timers_.end() && timer->first.before == open.before && timer->first.first == open.first;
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
