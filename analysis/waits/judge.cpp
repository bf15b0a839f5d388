#include "analysis/waits/judge.hpp"

#include "analysis/messages/causal_clock.hpp"

namespace tracefold::waits {
namespace {

WaitKind kind_of(const Part& part) {
  if (part.is_loose) return WaitKind::OtherCollective;
  switch (part.shape) {
    case Shape::Barrier: return WaitKind::AtBarrier;
    case Shape::FromRoot: return WaitKind::LateBroadcast;
    case Shape::ToRoot: return WaitKind::EarlyReduce;
    case Shape::Scan: return WaitKind::EarlyScan;
    case Shape::Finalize: return WaitKind::AtFinalize;
    default: return WaitKind::AtNxn;
  }
}

}  // namespace

Instant RankClock::corrected(Instant time) const {
  if (shift == 0) return time;
  const auto elapsed = static_cast<Nanoseconds>(std::max<Instant>(time - shifted_at, 0));
  return time + static_cast<Instant>(faded_shift(static_cast<Nanoseconds>(shift), elapsed));
}

Judge::Judge(Cast& cast, std::uint32_t location, Scratch& scratch)
    : cast_{cast}, log_{scratch}, entry_{.location = location} {}

/// What a killed job's thread did after its last call is mostly waiting for a partner that is gone.
bool Judge::is_cut_off(const Call& call) const {
  return call.kind == CallKind::ThreadEnd && log_.count() > 0 && !cast_.definitions().run.complete;
}

const Entry& Judge::enter(const Call& call, const RankClock& clock) {
  entry_.beat = log_.count();
  if (is_cut_off(call)) [[unlikely]] {
    entry_ = {left_, left_ - lag_, ideal_, entry_.beat, entry_.location};
    return entry_;
  }
  entry_.time = std::max(clock.corrected(call.enter), left_);
  shift_ = entry_.time - call.enter;
  const Instant work = call.useful + call.in_files;
  if (entry_.beat == 0) {
    const Instant begin = entry_.time - work - call.paused;
    const bool is_first = cast_.definitions().locations[entry_.location].thread == 0;
    lag_ = clock.lag;
    ideal_ = is_first ? 0 : begin - clock.ideal_lag;
    span_start_ = {.unpaused = begin - lag_ - shift_, .ideal = ideal_};
  }
  lag_ += call.paused;
  useful_ += call.useful;
  entry_.unpaused = entry_.time - lag_;
  entry_.ideal = ideal_ + work;
  return entry_;
}

[[gnu::flatten]] std::optional<Complaint> Judge::leave(const Call& call, std::span<const Slot* const> ended,
                                                       std::span<const Share> shares, RankClock& clock) {
  Beat beat{.enter = entry_.time, .released = entry_.time, .spot = call.spot};
  beat.leave = std::max(clock.corrected(call.leave), beat.enter);
  if (is_cut_off(call)) [[unlikely]] {
    beat.leave = beat.enter;
    shares = {};
  }
  std::optional<Complaint> complaint;
  ideal_ = entry_.ideal;
  Needs needs;
  if (ended.size() != 1 || ended.front()->part.role != Part::Role::Receive)
    receiving_since_ = entry_.beat + 1;
  if (!ended.empty()) {
    for (const Slot* slot : ended) {
      if (slot->part.role == Part::Role::Join) {
        need_guests(*slot, beat.leave, needs);
      } else {
        need_message(*slot, call, beat.leave, needs);
      }
    }
    if (call.kind != CallKind::Poll && call.kind != CallKind::Init) find_wait(needs, beat);
    // The whole call moves, so that it waits no longer than it lasted.
    if (const Instant jump = needs.certain - beat.leave; jump > 0) {
      for (Instant* time : {&beat.enter, &beat.released, &beat.leave}) *time += jump;
      clock = {call.leave, beat.leave - call.leave};
      ++figures_.corrections;
      figures_.largest_correction = std::max(figures_.largest_correction, jump);
    }
    if (beat.waited > 0) {
      beat.in_step = std::min(last_in_step_with(beat.delayer), beat.enter);
      const bool joins_all = needs.meeting != nullptr && needs.meeting->verdict.joins_all;
      if (!joins_all) set_in_step(beat.delayer, beat.released);
      complaint = {beat.delayer, entry_.location, beat.delaying_beat, joins_all ? kBeforeAll : beat.released};
    }
    if (needs.meeting != nullptr) close_meeting(*needs.meeting, beat);
    const Instant freed = std::clamp(needs.causal.time, beat.enter, beat.leave);
    lag_ = std::max<Instant>(freed - std::max(beat.enter - lag_, needs.causal.cause.unpaused), 0);
    ideal_ = std::max(ideal_, needs.causal.ideal);
  }
  figures_.communicates |= call.kind != CallKind::ThreadEnd;
  if (call.kind > CallKind::Poll) pass_span(call, needs, beat);
  weigh_transfers(ended, call, beat);
  close_beat(beat, shares, clock);
  return complaint;
}

[[gnu::flatten]] void Judge::leave_at_once(const Call& call, std::span<const Share> shares,
                                           RankClock& clock) {
  Beat beat{.enter = entry_.time, .released = entry_.time, .spot = call.spot};
  beat.leave = std::max(clock.corrected(call.leave), beat.enter);
  ideal_ = entry_.ideal;
  receiving_since_ = entry_.beat + 1;
  weigh_transfers({}, call, beat);
  close_beat(beat, shares, clock);
}

void Judge::close_beat(const Beat& beat, std::span<const Share> shares, RankClock& clock) {
  log_.add(beat, shares);
  left_ = beat.leave;
  clock.lag = lag_;
  clock.ideal_lag = left_ - ideal_;
}

void Judge::need_message(const Slot& slot, const Call& call, Instant leave, Needs& needs) {
  // Below both, a send that seems to have waited has more likely been buffered.
  constexpr std::int64_t kLargestEager = 32768;
  constexpr Instant kLongestCoincidence = 10'000;
  const Entry& other = slot.other.entry;
  if (other.location == kNone) return;
  if (slot.part.role == Part::Role::Send) {
    if (slot.other.uncorrected >= call.leave || other.time >= leave) return;
    needs.receivers.add(other);
    if (slot.part.is_synchronous || slot.part.bytes > kLargestEager ||
        other.time - entry_.time > kLongestCoincidence)
      needs.causal.add(other);
    return;
  }
  needs.senders.add(other);
  needs.causal.add(other);
  needs.certain = std::max(needs.certain, other.time);
  if (slot.part.role == Part::Role::Probe) {
    needs.sender_kind = WaitKind::InProbe;
  } else {
    ++figures_.messages;
    check_order(slot);
  }
}

void Judge::need_guests(const Slot& slot, Instant leave, Needs& needs) {
  const Part& part = slot.part;
  const Bound& needed = slot.verdict.needed;
  if (!slot.verdict.is_whole) {
    const bool needs_nobody = part.shape == (part.is_root ? Shape::FromRoot : Shape::ToRoot);
    if (part.comm != Cast::kEverybody && !needs_nobody) ++figures_.unmatched_collectives;
    return;
  }
  if (part.is_loose && needed.time > leave) return;
  needs.guests.add(needed);
  needs.guest_kind = kind_of(part);
  if (!part.is_loose) needs.meeting = &slot;
  if (part.comm == Cast::kEverybody) return;
  needs.causal.add(needed);
  needs.certain = std::max(needs.certain, needed.time);
}

/// Without what the recorder has caused.
Instant Judge::wait_for(const Bound& bound, const Beat& beat) const {
  const Entry& cause = bound.cause;
  return std::max<Instant>(
      std::min(std::min(cause.time, beat.leave) - beat.enter, cause.unpaused - entry_.unpaused), 0);
}

void Judge::find_wait(const Needs& needs, Beat& beat) {
  const Bound* bound = &needs.senders;
  beat.kind = needs.sender_kind;
  if (needs.guests.time > bound->time) {
    bound = &needs.guests;
    beat.kind = needs.guest_kind;
  }
  if (bound->time <= beat.enter) {
    bound = &needs.receivers;
    beat.kind = WaitKind::LateReceiver;
  }
  if (bound->time <= beat.enter) return;
  beat.released = std::min(bound->time, beat.leave);
  beat.waited = wait_for(*bound, beat);
  count(metric_of(beat.kind), beat.spot, beat.waited);
  if (beat.kind == WaitKind::LateSender && beat.waited > 0) {
    constexpr std::size_t kMostRemembered = 100;
    if (late_senders_.size() == kMostRemembered) late_senders_.pop_front();
    late_senders_.push_back(
        {bound->cause.time, beat.waited, beat.spot, cast_.rank_of(bound->cause.location), entry_.beat});
  }
  // By Scalasca's rule the shortest late sender hides any late receiver. A longer one is kept, as the cause.
  if (needs.receivers.time > bound->time && needs.receivers.time <= needs.causal.time) {
    if (const Instant longer = wait_for(needs.receivers, beat); longer > 2 * beat.waited) {
      count(Metric::LateReceiverAfterSender, beat.spot, longer - std::exchange(beat.waited, longer));
      bound = &needs.receivers;
      beat.kind = WaitKind::LateReceiver;
      beat.released = bound->time;
    }
  }
  beat.delayer = bound->cause.location;
  beat.delaying_beat = bound->cause.beat;
  count(Metric::ForRecorder, beat.spot, beat.released - beat.enter - beat.waited);
}

/// The remembered waits are in the order in which their messages were sent.
void Judge::check_order(const Slot& slot) {
  while (!late_senders_.empty() && late_senders_.back().sent > slot.other.entry.time) {
    const LateSender& late = late_senders_.back();
    count(late.source == slot.part.peer ? Metric::WrongOrderSameSource : Metric::WrongOrderOtherSource,
          late.spot, late.waited);
    if (late.beat >= receiving_since_)
      transfers_.at(late.spot.key(), {late.spot}).in_wrong_order += late.waited;
    late_senders_.pop_back();
  }
}

void Judge::close_meeting(const Slot& slot, const Beat& beat) {
  const Shape shape = slot.part.shape;
  const Verdict& verdict = slot.verdict;
  const Instant completion = beat.leave - std::max(verdict.first_leave, beat.released);
  if (shape == Shape::Barrier) count(Metric::BarrierCompletion, beat.spot, completion);
  if (shape == Shape::AllToAll) count(Metric::NxnCompletion, beat.spot, completion);
  if (!verdict.joins_all) return;
  const Instant time = shape == Shape::Init ? verdict.first_leave : verdict.needed.time;
  const CommId comm = slot.part.comm;
  if (cast_.group_of(comm).size == cast_.group_of(Cast::kEverybody).size) {
    all_in_step_ = time;
    gatherings_.clear();
    return;
  }
  constexpr std::size_t kMostGatherings = 16;
  std::erase_if(gatherings_, [comm](const Gathering& earlier) { return earlier.comm == comm; });
  if (gatherings_.size() == kMostGatherings) gatherings_.pop_back();
  gatherings_.insert(gatherings_.begin(), {comm, time});
}

void Judge::pass_span(const Call& call, const Needs& needs, Beat& beat) {
  if (call.kind == CallKind::Init) {
    // A rank that leaves after the first has been held up by the recorder's start, as far as that goes.
    const Instant first_leave = needs.meeting != nullptr ? needs.meeting->verdict.first_leave : beat.leave;
    const Instant late = std::max<Instant>(beat.leave - std::max(first_leave, beat.enter), 0);
    lag_ = std::min(call.paused, late);
    count(Metric::InitCompletion, beat.spot, late - lag_);
    ideal_ = 0;
    beat.starts_span = true;
    span_start_ = {.unpaused = beat.leave - lag_ - shift_, .ideal = 0};
    useful_before_span_ = useful_;
  } else if (!has_ended_span_) {
    has_ended_span_ = beat.ends_span = true;
    figures_.span = entry_.unpaused - shift_ - span_start_.unpaused;
    figures_.span_end = entry_.unpaused;
    figures_.ideal = entry_.ideal - span_start_.ideal;
    figures_.useful = useful_ - useful_before_span_;
  }
}

Instant Judge::last_in_step_with(std::uint32_t location) {
  const Instant* const pairwise = in_step_.find(location);
  const Instant time = std::max(all_in_step_, pairwise != nullptr ? *pairwise : 0);
  for (const Gathering& gathering : gatherings_) {
    if (gathering.time <= time) break;
    if (cast_.contains(gathering.comm, cast_.rank_of(location))) return gathering.time;
  }
  return time;
}

void Judge::set_in_step(std::uint32_t location, Instant time) {
  Instant& latest = in_step_.find_or_add(location, [time] { return time; });
  latest = std::max(latest, time);
}

void Judge::hear(const Complaint& complaint) {
  log_.note_waiter(complaint.beat);
  if (complaint.until != kBeforeAll) set_in_step(complaint.waiter, complaint.until);
}

void Judge::count(Metric metric, Spot spot, Instant time) {
  if (time > 0)
    cells_.at({static_cast<std::uint64_t>(metric), spot.key()}, {metric, spot}).value +=
        static_cast<double>(time);
}

Scratch::Place Judge::finish(ThreadResult& result) {
  result = {
      .figures = figures_, .cells = cells_.rows(), .stalls = stalls_.rows(), .transfers = transfers_.rows()};
  return log_.finish();
}

}  // namespace tracefold::waits
