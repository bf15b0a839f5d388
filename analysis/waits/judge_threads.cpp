// Waiting for the other threads of the same rank.
#include "analysis/waits/judge.hpp"

#include <algorithm>

#include "model/thread_operations.hpp"

namespace tracefold::waits {
namespace {

/// Where locks are muted, the trace has a long wait for one, but seldom the holder's release.
bool is_for_unseen_holder(const Definitions& definitions, WaitKind kind, Instant length) {
  constexpr Instant kLongestWithoutWaiting = 100'000;
  return (kind == WaitKind::ForMutex || kind == WaitKind::ForOpenMpLock) &&
         length >= kLongestWithoutWaiting &&
         std::ranges::any_of(definitions.run.intrusion.muted, [&](const MutedFunction& muted) {
           return is_threading(definitions.regions[muted.region].paradigm);
         });
}

}  // namespace

std::optional<Complaint> Judge::leave_among_threads(const Call& call, const ThreadNeeds& needs,
                                                    std::span<const Share> shares, RankClock& clock) {
  Beat beat{.enter = entry_.time, .released = entry_.time, .spot = call.spot};
  beat.leave = std::max(clock.corrected(call.leave), beat.enter);
  Bound needed = needs.partners;
  needed.add(needs.tasks);
  if (needs.follows) {
    follow(needed.cause, beat);
  } else {
    useful_ += beat.leave - beat.enter;
    find_thread_wait(needs, needed, beat);
  }
  // A faster network would not make the threads' own dealings any shorter.
  ideal_ = std::max(needs.follows ? 0 : entry_.ideal, needed.ideal) + beat.leave - beat.released;
  if (needs.forks) team_in_step_ = beat.enter;
  beat.delayer = needed.cause.location;
  beat.delaying_beat = needed.cause.beat;
  close_beat(beat, shares, clock);
  if (!beat.has_cause()) return std::nullopt;
  return Complaint{beat.delayer, entry_.location, beat.delaying_beat, kBeforeAll};
}

/// The critical path goes back to the thread that has set this one to work.
void Judge::follow(const Entry& starter, Beat& beat) {
  beat.follows = starter.location != kNone && starter.location != entry_.location;
  if (!beat.follows) {
    beat.released = team_in_step_ = beat.leave;
    return;
  }
  if (entry_.beat == 0) beat.enter = std::min(beat.enter, starter.time);
  beat.released = team_in_step_ = std::clamp(starter.time, beat.enter, beat.leave);
  beat.in_step = beat.enter;
  lag_ = starter.time - starter.unpaused;
}

void Judge::find_thread_wait(const ThreadNeeds& needs, const Bound& needed, Beat& beat) {
  const bool is_barrier =
      needs.kind == WaitKind::AtThreadBarrier || needs.kind == WaitKind::AtImplicitBarrier;
  Instant for_partners = 0;
  Instant for_tasks = 0;
  if (needed.time > beat.enter && needed.cause.location != entry_.location) {
    beat.released = std::min(needed.time, beat.leave);
    beat.waited = wait_for(needed, beat);
    for_partners = std::min(wait_for(needs.partners, beat), beat.waited);
    for_tasks = beat.waited - for_partners;
    beat.kind = for_tasks > for_partners ? WaitKind::ForTasks : needs.kind;
    beat.in_step = is_barrier && for_tasks == 0 ? std::min(team_in_step_, beat.enter) : beat.enter;
    if (!needs.waits_throughout)
      count(Metric::ForRecorder, beat.spot, beat.released - beat.enter - beat.waited);
    lag_ = std::max<Instant>(beat.released - std::max(beat.enter - lag_, needed.cause.unpaused), 0);
  }
  if (needs.waits_throughout) {
    for_partners = beat.leave - beat.enter - for_tasks;
  } else if (is_for_unseen_holder(cast_.definitions(), needs.kind, beat.leave - beat.released)) {
    for_partners += beat.leave - beat.released;
  }
  count(metric_of(needs.kind), beat.spot, for_partners);
  count(metric_of(WaitKind::ForTasks), beat.spot, for_tasks);
  for_team_ += for_tasks + (is_barrier ? for_partners : 0);
  if (is_barrier && !needs.waits_throughout) team_in_step_ = std::max(team_in_step_, needed.time);
}

}  // namespace tracefold::waits
