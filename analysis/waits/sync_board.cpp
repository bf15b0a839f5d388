#include "analysis/waits/sync_board.hpp"

namespace tracefold::waits {
namespace {

WideKey subject_key(const Sync& sync) { return {static_cast<std::uint64_t>(sync.subject), sync.number}; }

WaitKind wait_kind_of(const Sync& sync) {
  if (sync.verb == Sync::Verb::Sleep) return WaitKind::ForCondition;
  switch (sync.subject) {
    case Sync::Subject::Barrier: return WaitKind::AtThreadBarrier;
    case Sync::Subject::ImplicitBarrier: return WaitKind::AtImplicitBarrier;
    case Sync::Subject::Mutex: return WaitKind::ForMutex;
    case Sync::Subject::ThreadEnd: return WaitKind::InJoin;
    default: return WaitKind::ForOpenMpLock;
  }
}

}  // namespace

void SyncBoard::enter(std::span<const Sync> syncs, const Entry& entry) {
  for (const Sync& sync : syncs) {
    if (sync.verb == Sync::Verb::Offer) {
      offers_.find_or_add(subject_key(sync), [] { return Entry{}; }) = entry;
    } else if (sync.verb == Sync::Verb::Arrive) {
      Barrier& barrier = barriers_.find_or_add({sync.number, sync.round}, [] { return Barrier{}; });
      barrier.arrivals.add(entry);
      ++barrier.arrived;
    }
  }
}

ThreadNeeds SyncBoard::leave(std::span<const Sync> syncs) {
  using enum Sync::Verb;
  ThreadNeeds needs;
  for (const Sync& sync : syncs) {
    needs.forks |= sync.verb == Lead;
    if (sync.verb == Linger || sync.verb == Depart) {
      stay_in_barrier(sync, needs);
    } else if (sync.verb == Await && sync.subject == Sync::Subject::Tasks) {
      take_offer(sync, needs.tasks);
    } else if (sync.subject == Sync::Subject::OpenMpLock || sync.subject == Sync::Subject::Mutex) {
      take_lock(sync, needs);
    } else if (sync.verb == Await || sync.verb == Follow) {
      take_offer(sync, needs.partners);
      needs.kind = wait_kind_of(sync);
      needs.follows = sync.verb == Follow;
    }
  }
  return needs;
}

void SyncBoard::take_offer(const Sync& sync, Bound& bound) {
  const Entry* const offer = offers_.find(subject_key(sync));
  if (offer == nullptr) return;
  bound.add(*offer);
  if (sync.subject == Sync::Subject::ThreadStart || sync.subject == Sync::Subject::ThreadEnd)
    offers_.erase(subject_key(sync));
}

/// Rounded times can put the last arrival after the first departure, and a cancelled region lacks some.
void SyncBoard::stay_in_barrier(const Sync& sync, ThreadNeeds& needs) {
  const WideKey key{sync.number, sync.round};
  Barrier* const barrier = barriers_.find(key);
  if (barrier == nullptr) return;
  needs.kind = wait_kind_of(sync);
  needs.waits_throughout = barrier->arrived < sync.members;
  if (!needs.waits_throughout) needs.partners = barrier->arrivals;
  if (sync.verb == Sync::Verb::Depart && ++barrier->departed == sync.members) barriers_.erase(key);
}

/// Rounded times can also put a release after the next acquisition.
void SyncBoard::take_lock(const Sync& sync, ThreadNeeds& needs) {
  Entry& release = offers_.find_or_add(subject_key(sync), [] { return Entry{.location = 0}; });
  const bool is_held = release.location == kNone;
  needs.kind = wait_kind_of(sync);
  needs.waits_throughout = is_held || sync.verb == Sync::Verb::Sleep;
  if (!is_held) needs.partners.add(release);
  release.location = kNone;
}

}  // namespace tracefold::waits
