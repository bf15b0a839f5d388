#include "analysis/waits/thread_causes.hpp"

#include <algorithm>

namespace tracefold::waits {
namespace {

/// While one of several threads waits, the others can still work. One that joins or sleeps is meant to wait.
double discount_for(WaitKind kind, Cast::Staff staff) {
  if (!is_among_threads(kind)) return 0;
  if (kind == WaitKind::InJoin || kind == WaitKind::ForCondition) return 1;
  return 1 - 1.0 / std::max(kind == WaitKind::ForMutex ? staff.threads : staff.workers + 1, 1U);
}

}  // namespace

ThreadCauses::ThreadCauses(std::uint32_t location, BeatReader beats, const std::vector<PathId>& paths,
                           Cast::Staff staff, bool ends_last)
    : location_{location},
      beats_{std::move(beats)},
      paths_{paths},
      staff_{staff},
      ends_last_{ends_last},
      busy_and_critical_(paths.size()) {}

[[gnu::flatten]] std::uint64_t ThreadCauses::run(BlameDesk& desk, Instant horizon) {
  std::uint64_t passed = 0;
  for (; !beats_.is_through(); beats_.step_back(), ++passed) {
    if (!is_in_call_) {
      if (beats_.beat().leave < horizon) break;
      leave_call(desk);
      is_in_call_ = true;
      while (!pending_.empty() && pending_.front().beat == beats_.number()) {
        due_.push_back(pending_.front().blame);
        std::ranges::pop_heap(pending_, {}, &Pending::beat);
        pending_.pop_back();
      }
      is_stopped_ = due_.size() < beats_.waiters();
      if (is_stopped_) break;
    }
    enter_call(desk);
    is_in_call_ = false;
  }
  return passed;
}

bool ThreadCauses::take(BlameDesk& desk, std::uint32_t blame) {
  const std::uint64_t beat = desk.blames[blame].head.beat;
  if (is_stopped_ && beat == beats_.number()) {
    due_.push_back(blame);
    is_stopped_ = due_.size() < beats_.waiters();
    return !is_stopped_;
  }
  pending_.push_back({beat, blame});
  std::ranges::push_heap(pending_, {}, &Pending::beat);
  return false;
}

Instant ThreadCauses::wanted_horizon() const {
  return beats_.is_through() || is_stopped_ ? kBeforeAll : beats_.page_begin();
}

void ThreadCauses::book(PathId path, Instant time) {
  if (is_in_span_) busy_and_critical_[path].first += time;
  if (is_critical_) busy_and_critical_[path].second += time;
}

Instant ThreadCauses::sum_since(BlameDesk& desk, Instant time, std::vector<Share>& shares) {
  const Instant waited = beats_.sum_since(time, desk.own);
  shares.clear();
  desk.own.move_to(shares);
  for (Share& share : shares) share.path = paths_[share.path];
  return waited;
}

void ThreadCauses::leave_call(BlameDesk& desk) {
  const Beat& beat = beats_.beat();
  if (beat.starts_span) is_in_span_ = is_critical_ = false;
  book(beat.spot.path, beat.leave - beat.released);
  while (!spreads_.empty() && spreads_.front().since > beat.enter) {
    rate_ -= spreads_.front().rate;
    discount_rate_ -= spreads_.front().discount;
    std::ranges::pop_heap(spreads_, {}, &Spread::since);
    spreads_.pop_back();
  }
  if (spreads_.empty()) rate_ = discount_rate_ = 0;
  if (!beat.has_cause()) return;
  rate_ = std::max(rate_, 0.0);
  const std::uint32_t number = desk.blames.take();
  Blame& blame = desk.blames[number];
  const auto waited = static_cast<double>(beat.waited);
  blame.head = {beat.delayer,
                location_,
                beat.delaying_beat,
                beat.in_step,
                waited,
                waited * rate_,
                waited * (discount_for(beat.kind, staff_) + discount_rate_),
                {paths_[beat.spot.path], beat.spot.site},
                beat.kind,
                std::exchange(is_critical_, false)};
  sum_since(desk, beat.in_step, blame.shares);
  desk.send(number);
}

void ThreadCauses::enter_call(BlameDesk& desk) {
  if (beats_.beat().ends_span) {
    is_in_span_ = true;
    is_critical_ = ends_last_;
  }
  // Sums of fractions depend on their order.
  if (due_.size() > 1) {
    std::ranges::sort(due_, {}, [&desk](std::uint32_t each) {
      const Blame::Head& head = desk.blames[each].head;
      return std::tuple{head.in_step, head.waiter, head.waited};
    });
  }
  Instant summed_since = kBeforeAll;
  Instant own_waiting = 0;
  for (const std::uint32_t number : due_) {
    const Blame& blame = desk.blames[number];
    if (blame.head.waited > 0) {
      if (std::exchange(summed_since, blame.head.in_step) != blame.head.in_step)
        own_waiting = sum_since(desk, summed_since, desk.interval);
      charge(desk, blame, own_waiting);
    }
    is_critical_ |= blame.head.is_critical;
    desk.blames.give_back(number);
  }
  due_.clear();
  for (const Share& share : beats_.shares()) book(share.path, share.time);
}

/// Divides a wait among the call paths in which this thread took longer than the waiter, and its own waits.
void ThreadCauses::charge(BlameDesk& desk, const Blame& blame, Instant own_waiting) {
  const Blame::Head& head = blame.head;
  const Beat& beat = beats_.beat();
  // Waiting at the end holds up nobody, and is not what earlier waits have cost.
  const bool is_final = head.kind == WaitKind::AtFinalize;
  for (const Share& share : blame.shares) desk.theirs.add(share.path, share.time);
  const auto delay_in = [&desk](const Share& share) { return share.time - desk.theirs.of(share.path); };
  Instant total = own_waiting;
  for (const Share& share : desk.interval) total += std::max<Instant>(delay_in(share), 0);

  const Spot late_call{paths_[beat.spot.path], beat.spot.site};
  const auto slice = static_cast<std::size_t>(static_cast<double>(beat.enter) * desk.slices_a_nanosecond);
  const auto charge_to = [&](PathId cause, double part) {
    const WideKey key{mix_hash(mix_hash(0, head.waiting_call.key()), static_cast<std::uint64_t>(head.kind)),
                      mix_hash(mix_hash(0, late_call.key()), cause)};
    Link& link = links_.at(key, {head.kind, cause, late_call, head.waiting_call});
    link.short_term += part * head.waited;
    link.long_term += part * head.spread;
    link.discount += part * head.discount;
    if (!is_final && !is_among_threads(head.kind))
      cost_by_slice_[std::min(slice, kSlices - 1)] += part * (head.waited + head.spread - head.discount);
  };
  const double unit = 1 / static_cast<double>(std::max<Instant>(total, 1));
  if (total == 0) charge_to(late_call.path, 1);
  for (const Share& share : desk.interval) {
    if (const Instant delay = delay_in(share); delay > 0)
      charge_to(share.path, static_cast<double>(delay) * unit);
  }
  desk.theirs.clear();
  if (own_waiting > 0 && !is_final)
    spread({head.in_step, (head.waited + head.spread) * unit, head.discount * unit});
}

void ThreadCauses::spread(const Spread& added) {
  rate_ += added.rate;
  discount_rate_ += added.discount;
  if (!spreads_.empty() && spreads_.front().since == added.since) {
    spreads_.front().rate += added.rate;
    spreads_.front().discount += added.discount;
    return;
  }
  spreads_.push_back(added);
  std::ranges::push_heap(spreads_, {}, &Spread::since);
}

void ThreadCauses::finish(ThreadResult& result) const {
  for (Cell& cell : result.cells) cell.spot.path = paths_[cell.spot.path];
  for (Stall& stall : result.stalls) stall.waiting_call.path = paths_[stall.waiting_call.path];
  for (Transfer& transfer : result.transfers) transfer.spot.path = paths_[transfer.spot.path];
  for (PathId path = 1; path < paths_.size(); ++path) {
    const auto [busy, critical] = busy_and_critical_[path];
    if (busy > 0) result.cells.push_back({Metric::Busy, {paths_[path]}, static_cast<double>(busy)});
    if (critical > 0)
      result.cells.push_back({Metric::CriticalPath, {paths_[path]}, static_cast<double>(critical)});
  }
  result.links = links_.rows();
  result.figures.cost_by_slice = cost_by_slice_;
}

}  // namespace tracefold::waits
