// The operations of threads: OpenMP's teams and tasks, locks, and the starting and joining of POSIX threads.
// Their numbers have a meaning within one process.
//
// What a race decides would not fold, so it is not stored. The order in which threads get a lock follows from
// their times, and the members of a team from who begins in it.
#pragma once

#include "model/definitions.hpp"

namespace tracefold {

constexpr bool is_thread_operation(EventKind kind) {
  return kind >= EventKind::TeamFork && kind <= EventKind::ThreadEnd;
}

constexpr bool is_threading(Paradigm paradigm) {
  return paradigm == Paradigm::OpenMp || paradigm == Paradigm::Pthread;
}

namespace op {

struct TeamFork {
  static constexpr EventKind kKind = EventKind::TeamFork;
  std::int64_t requested;
};

struct TeamJoin {
  static constexpr EventKind kKind = EventKind::TeamJoin;
  std::int64_t team;
};

/// A team has one size and one thread 0, and runs any number of parallel regions, one after another. `missed`
/// counts those that it ran without this thread, since the thread was last in it.
struct TeamBegin {
  static constexpr EventKind kKind = EventKind::TeamBegin;
  std::int64_t team, missed, index, size;
};

struct TeamEnd {
  static constexpr EventKind kKind = EventKind::TeamEnd;
  std::int64_t team;
};

/// A task is known by its creator's index in the team, and by its `generation`: how many tasks that thread
/// has created so far. A run that keeps no timestamps has kUnknown for both.
struct TaskCreate {
  static constexpr EventKind kKind = EventKind::TaskCreate;
  std::int64_t generation;
};

struct TaskBegin {
  static constexpr EventKind kKind = EventKind::TaskBegin;
  std::int64_t creator, generation;
};

/// The thread goes back to what it ran before. An untied task that is not complete begins again later.
struct TaskEnd {
  static constexpr EventKind kKind = EventKind::TaskEnd;
  std::int64_t complete;
};

enum class LockKind : std::int64_t { OpenMp, Pthread };

/// The thread has the lock, and did not have it before.
struct LockAcquire {
  static constexpr EventKind kKind = EventKind::LockAcquire;
  LockKind kind;
  std::int64_t lock;
};

/// Just before the thread gives the lock up.
struct LockRelease {
  static constexpr EventKind kKind = EventKind::LockRelease;
  LockKind kind;
  std::int64_t lock;
};

/// The four operations of one POSIX thread's life have the same `sequence`.
template <EventKind Kind>
struct ThreadStep {
  static constexpr EventKind kKind = Kind;
  std::int64_t sequence;
};
using ThreadCreate = ThreadStep<EventKind::ThreadCreate>;
using ThreadBegin = ThreadStep<EventKind::ThreadBegin>;
using ThreadWait = ThreadStep<EventKind::ThreadWait>;
using ThreadEnd = ThreadStep<EventKind::ThreadEnd>;

}  // namespace op
}  // namespace tracefold
