#include "analysis/waits/workload.hpp"

namespace tracefold::waits {

Workload::Workload(const Cast& cast, std::uint32_t rank)
    : cast_{cast},
      first_location_{cast.first_location_of(rank)},
      end_location_{cast.first_location_of(rank + 1)},
      sums_{.workers = cast.staff_of(rank).workers} {
  for (std::uint32_t each = first_location_; each < end_location_; ++each)
    left_.push_back(cast.life_of(each).first);
  span_begin_ = now_ = left_.front();
}

Instant Workload::within_span(Instant from, Instant until) const {
  return std::max<Instant>(std::min(until, span_end_) - std::max(from, span_begin_), 0);
}

void Workload::advance(Instant time) {
  const std::int64_t idle_workers = std::max<std::int64_t>(sums_.workers - busy_workers_, 0);
  idle_ += static_cast<double>(idle_workers) * static_cast<double>(within_span(now_, time));
  now_ = std::max(now_, time);
}

void Workload::enter(const Call& call) {
  advance(call.enter);
  const Instant inside = within_span(left_[call.location - first_location_], call.enter);
  sums_.work += static_cast<double>(std::min(call.useful - call.in_runtime, inside));
  if (call.location != first_location_) return;
  idle_before_call_ = std::exchange(idle_, 0);
  if (call.kind == CallKind::Finalize || call.kind == CallKind::ThreadEnd)
    span_end_ = std::min(span_end_, call.enter);
}

void Workload::leave(const Call& call, std::span<const Share> shares, std::span<const Sync> syncs,
                     Instant for_team) {
  advance(call.leave);
  for (const Sync& sync : syncs) {
    if (sync.verb == Sync::Verb::Wake) ++busy_workers_;
    if (sync.verb == Sync::Verb::Rest) --busy_workers_;
  }
  sums_.for_team += static_cast<double>(std::min(for_team, within_span(call.enter, call.leave)));
  const Instant before = call.enter - std::exchange(left_[call.location - first_location_], call.leave);
  if (call.location != first_location_) return;
  // The shares lack the recorder's pauses, and so does what is booked.
  const double rate = idle_before_call_ / static_cast<double>(std::max<Instant>(before, 1));
  for (const Share& share : shares) book_idle({share.path}, rate * static_cast<double>(share.time));
  book_idle(call.spot, std::exchange(idle_, 0));
  if (call.kind != CallKind::Init) return;
  span_begin_ = call.leave;
  sums_ = {.workers = sums_.workers};
  idle_cells_ = {};
}

void Workload::book_idle(Spot spot, double time) {
  if (time > 0) idle_cells_.at(spot.key(), {Metric::IdleThreads, spot}).value += time;
}

void Workload::finish(ThreadResult& first) const {
  first.figures.threads = sums_;
  for (std::uint32_t each = first_location_ + 1; each < end_location_; ++each) {
    const auto [begin, end] = cast_.life_of(each);
    if (!cast_.definitions().locations[each].is_openmp_worker)
      first.figures.threads.of_others += static_cast<double>(within_span(begin, end));
  }
  first.cells.insert(first.cells.end(), idle_cells_.rows().begin(), idle_cells_.rows().end());
}

}  // namespace tracefold::waits
