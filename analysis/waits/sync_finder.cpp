#include "analysis/waits/sync_finder.hpp"

#include "model/operations.hpp"
#include "model/thread_operations.hpp"

namespace tracefold::waits {
namespace {

Sync on_lock(Sync::Verb verb, const Event& operation) {
  const auto [kind, lock] = operation.as<op::LockAcquire>();
  return {verb, kind == op::LockKind::OpenMp ? Sync::Subject::OpenMpLock : Sync::Subject::Mutex,
          static_cast<std::uint64_t>(lock)};
}

}  // namespace

void SyncFinder::read(const Event& operation) {
  using enum Sync::Verb;
  switch (operation.kind) {
    case EventKind::TeamBegin: return begin_team(operation);
    case EventKind::TeamEnd: return end_team();
    case EventKind::TaskEnd:
      if (!teams_.empty() && teams_.back().size > 1)
        syncs_.push_back({Offer, Sync::Subject::Tasks, teams_.back().team});
      return;
    case EventKind::LockAcquire: return acquire(operation);
    case EventKind::LockRelease: return syncs_.push_back(on_lock(Offer, operation));
    case EventKind::ThreadCreate: return add_for_thread(operation, Offer, Sync::Subject::ThreadStart);
    case EventKind::ThreadBegin: return add_for_thread(operation, Follow, Sync::Subject::ThreadStart);
    case EventKind::ThreadEnd: return add_for_thread(operation, Offer, Sync::Subject::ThreadEnd);
    case EventKind::ThreadWait: return add_for_thread(operation, Await, Sync::Subject::ThreadEnd);
    default: return;
  }
}

void SyncFinder::add_for_thread(const Event& operation, Sync::Verb verb, Sync::Subject subject) {
  if (const std::int64_t sequence = operation.data[0]; sequence >= 0)
    syncs_.push_back({verb, subject, static_cast<std::uint64_t>(sequence)});
}

void SyncFinder::begin_team(const Event& operation) {
  const auto begin = operation.as<op::TeamBegin>();
  const auto team = static_cast<std::uint64_t>(begin.team);
  std::uint64_t& instance = instances_.find_or_add(team, [] { return std::uint64_t{0}; });
  instance += 1 + static_cast<std::uint64_t>(begin.missed);
  teams_.push_back({team, instance, static_cast<std::uint32_t>(begin.size), 0, is_idle_});
  syncs_.push_back({begin.index == 0 ? Sync::Verb::Offer : Sync::Verb::Follow, Sync::Subject::Fork, team});
  if (begin.index == 0) syncs_.push_back({Sync::Verb::Lead});
  if (std::exchange(is_idle_, false)) syncs_.push_back({Sync::Verb::Wake});
}

void SyncFinder::end_team() {
  if (teams_.empty()) return;
  is_idle_ = teams_.back().was_idle;
  teams_.pop_back();
  if (is_idle_) syncs_.push_back({Sync::Verb::Rest});
}

/// A call that gives a mutex up and takes it back has waited for a condition.
void SyncFinder::acquire(const Event& operation) {
  Sync sync = on_lock(Sync::Verb::Await, operation);
  if (!syncs_.empty() && syncs_.back().verb == Sync::Verb::Offer && syncs_.back().subject == sync.subject)
    sync.verb = Sync::Verb::Sleep;
  syncs_.push_back(sync);
}

void SyncFinder::end_stay(Traits::Gate gate, bool is_first, bool is_last) {
  using enum Sync::Verb;
  if (teams_.empty() || teams_.back().size < 2) return;
  Membership& own = teams_.back();
  if (gate == Traits::Gate::Ordered) {
    syncs_.push_back({is_first ? Await : Offer, Sync::Subject::Ordered, own.team});
    return;
  }
  if (gate != Traits::Gate::TaskWait) {
    Sync sync{Arrive, gate == Traits::Gate::Barrier ? Sync::Subject::Barrier : Sync::Subject::ImplicitBarrier,
              own.team, own.instance << 32U | own.barriers, own.size};
    if (is_first) syncs_.push_back(sync);
    sync.verb = is_last ? Depart : Linger;
    syncs_.push_back(sync);
    own.barriers += is_last ? 1 : 0;
  }
  if (is_last) syncs_.push_back({Await, Sync::Subject::Tasks, own.team});
}

}  // namespace tracefold::waits
