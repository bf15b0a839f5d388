// These call the real functions by name, and never take their addresses: that could give the program's own
// stub, which leads back here. None is noexcept, since a thread that is cancelled unwinds through them.
#include "adapters/pthread/wrappers.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <vector>

#include "adapters/threads/locks.hpp"
#include "adapters/threads/references.hpp"
#include "model/support/flat_map.hpp"
#include "model/team.hpp"
#include "runtime/own_work.hpp"

namespace tracefold::pthreads {
namespace {

constexpr op::LockKind kMutex = op::LockKind::Pthread;

constexpr RegionDescription call(std::string_view name, RegionRole role = RegionRole::Wrapper) {
  return {.name = name, .file = "PTHREAD", .paradigm = Paradigm::Pthread, .role = role};
}

constinit const DescribedRegion kCreate{call("pthread_create", RegionRole::ThreadCreate)};
constinit const DescribedRegion kJoin{call("pthread_join", RegionRole::ThreadWait)};
constinit const DescribedRegion kLock{call("pthread_mutex_lock")};
constinit const DescribedRegion kTryLock{call("pthread_mutex_trylock")};
constinit const DescribedRegion kTimedLock{call("pthread_mutex_timedlock")};
constinit const DescribedRegion kClockLock{call("pthread_mutex_clocklock")};
constinit const DescribedRegion kUnlock{call("pthread_mutex_unlock")};
constinit const DescribedRegion kWait{call("pthread_cond_wait")};
constinit const DescribedRegion kTimedWait{call("pthread_cond_timedwait")};
constinit const DescribedRegion kClockWait{call("pthread_cond_clockwait")};
constinit const DescribedRegion kSignal{call("pthread_cond_signal")};
constinit const DescribedRegion kBroadcast{call("pthread_cond_broadcast")};

constinit std::atomic<pthread_t> main_thread{};
constinit std::atomic<bool> locks_start_recording = false;

/// Threads that a library has started for itself, such as MPI's, have no recorder and get none.
[[gnu::always_inline]] inline bool records_call(bool may_start_recording) {
  const HookState& state = tracefold_hook_state;
  return state.activity == Activity::Idle && state.nesting == Nesting::Outside &&
         (state.recorder != nullptr || (may_start_recording && pthread_self() == main_thread));
}

/// In line, so that the frame and the site are the wrapper's.
[[gnu::always_inline]] inline void enter_call(const DescribedRegion& region) {
  enter_region(region, address_of(__builtin_dwarf_cfa()), address_of(__builtin_return_address(0)));
}

/// The sequence number of each thread that may yet be joined. The thread notes it itself, since its creator
/// must not read the handle, which the thread may have freed.
class Joinable {
 public:
  void note(pthread_t thread, std::int64_t sequence) {
    with_sequences([&](Sequences& all) {
      std::vector<std::int64_t>& owners = all.find_or_add(thread, [] { return std::vector<std::int64_t>{}; });
      if (owners.size() == kMostOwners) owners.erase(owners.begin());
      owners.push_back(sequence);
    });
  }
  /// A handle passes to a new thread as soon as it is joined. So this gives its latest owner among those that
  /// were created `before` the join began.
  std::optional<std::int64_t> take(pthread_t thread, std::int64_t before) {
    std::optional<std::int64_t> sequence;
    with_sequences([&](Sequences& all) {
      std::vector<std::int64_t>* const owners = all.find(thread);
      if (owners == nullptr) return;
      const auto last =
          std::find_if(owners->rbegin(), owners->rend(), [=](auto each) { return each < before; });
      if (last == owners->rend()) return;
      sequence = *last;
      owners->erase(std::next(last).base());
    });
    return sequence;
  }

 private:
  static constexpr std::size_t kMostOwners = 16;
  using Sequences = FlatMap<std::uint64_t, std::vector<std::int64_t>>;

  void with_sequences(auto use) {
    if (!is_listening()) return;
    const SignalHold signals;
    const OwnWork own_work;
    FirstFailure{}.attempt([&] {
      const std::scoped_lock lock{mutex_};
      if (sequences_ == nullptr) sequences_ = new Sequences;
      use(*sequences_);
    });
  }

  std::mutex mutex_;
  Sequences* sequences_ = nullptr;
};

constinit Joinable joinable;
constinit std::atomic<std::int64_t> threads_created = 0;

struct Start {
  void* (*routine)(void*);
  void* argument;
  std::int64_t sequence;
};

void* run_thread(void* start) {
  const auto [routine, argument, sequence] = *static_cast<Start*>(start);
  {
    const OwnWork own_work;
    delete static_cast<Start*>(start);
  }
  constexpr std::uint64_t kAfterOpenMp = std::uint64_t{1} << 32U;
  if (Farewell* const farewell = own_farewell(kAfterOpenMp + static_cast<std::uint64_t>(sequence))) {
    append_operation(op::ThreadBegin{sequence}, kNow);
    farewell->promise(EventKind::ThreadEnd, sequence);
    joinable.note(pthread_self(), sequence);
  }
  return routine(argument);
}

bool has_stack_for_drains(const pthread_attr_t* attributes) {
  constexpr std::size_t kLeastStack = 64 << 10;
  std::size_t size = kLeastStack;
  if (attributes != nullptr) pthread_attr_getstacksize(attributes, &size);
  return size >= kLeastStack;
}

int create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*), void* argument) {
  if (!records_call(true)) return pthread_create(thread, attributes, routine, argument);
  threads::keep_journal();
  enter_call(kCreate);
  const std::int64_t sequence = threads_created++;
  Start* start = nullptr;
  if (is_listening() && has_stack_for_drains(attributes) && threads::admit_thread()) {
    const OwnWork own_work;
    start = new (std::nothrow) Start{routine, argument, sequence};
  }
  const int result = start == nullptr ? pthread_create(thread, attributes, routine, argument)
                                      : pthread_create(thread, attributes, run_thread, start);
  if (start != nullptr && result == 0) {
    append_operation(op::ThreadCreate{sequence}, kAsBefore);
  } else {
    const OwnWork own_work;
    delete start;
  }
  leave_region(kCreate);
  return result;
}

int join(pthread_t thread, void** value) {
  if (!records_call(false)) return pthread_join(thread, value);
  enter_call(kJoin);
  const std::int64_t before = threads_created;
  const int result = pthread_join(thread, value);
  const Ticks now = time_for_records();
  if (const auto sequence = result == 0 ? joinable.take(thread, before) : std::nullopt)
    append_operation(op::ThreadWait{*sequence}, now);
  leave_region(kJoin, now);
  return result;
}

[[gnu::always_inline]] inline int take(const DescribedRegion& region, pthread_mutex_t* mutex, auto real) {
  if (!records_call(locks_start_recording)) return real();
  const Word frame = address_of(__builtin_dwarf_cfa());
  const Word site = address_of(__builtin_return_address(0));
  int result = 0;
  threads::take_lock(
      {site, &region, &kUnlock}, mutex,
      [&] { return (result = pthread_mutex_trylock(mutex)) != EBUSY || &region == &kTryLock; },
      [&] { result = real(); }, [&](Ticks ticks) { enter_region(region, frame, site, ticks); },
      [&] {
        const bool has_it = result == 0 || result == EOWNERDEAD;
        const Ticks end =
            has_it ? threads::note_acquired(kMutex, mutex, mutex->__data.__count > 1) : time_for_records();
        leave_region(region, end);
        return end;
      });
  return result;
}

int lock(pthread_mutex_t* mutex) {
  return take(kLock, mutex, [=] { return pthread_mutex_lock(mutex); });
}

int try_lock(pthread_mutex_t* mutex) {
  return take(kTryLock, mutex, [=] { return pthread_mutex_trylock(mutex); });
}

int timed_lock(pthread_mutex_t* mutex, const timespec* until) {
  return take(kTimedLock, mutex, [=] { return pthread_mutex_timedlock(mutex, until); });
}

int clock_lock(pthread_mutex_t* mutex, clockid_t clock, const timespec* until) {
  return take(kClockLock, mutex, [=] { return pthread_mutex_clocklock(mutex, clock, until); });
}

int unlock(pthread_mutex_t* mutex) {
  if (!records_call(false) || threads::is_held_unseen(mutex)) return pthread_mutex_unlock(mutex);
  enter_call(kUnlock);
  threads::note_releasing(kMutex, mutex);
  const int result = pthread_mutex_unlock(mutex);
  leave_region(kUnlock);
  return result;
}

[[gnu::always_inline]] inline int await(const DescribedRegion& region, pthread_mutex_t* mutex, auto real) {
  if (!records_call(false)) return real();
  if (threads::is_held_unseen(mutex)) {
    // The wait is of interest even so, and has to give up a mutex that it is known to have.
    enter_call(kLock);
    leave_region(kLock, threads::note_acquired(kMutex, mutex));
  }
  if (!threads::holds(mutex)) return real();
  enter_call(region);
  threads::note_releasing(kMutex, mutex);
  const int result = real();
  leave_region(region, threads::note_acquired(kMutex, mutex, true));
  return result;
}

int wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return await(kWait, mutex, [=] { return pthread_cond_wait(condition, mutex); });
}

int timed_wait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* until) {
  return await(kTimedWait, mutex, [=] { return pthread_cond_timedwait(condition, mutex, until); });
}

int clock_wait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* until) {
  return await(kClockWait, mutex, [=] { return pthread_cond_clockwait(condition, mutex, clock, until); });
}

[[gnu::always_inline]] inline int wake(const DescribedRegion& region, auto real) {
  const Word site = address_of(__builtin_return_address(0));
  if (!records_call(false) || threads::LockThrottle::muted_at(site) != nullptr) return real();
  enter_call(region);
  const int result = real();
  leave_region(region);
  threads::LockThrottle::count_call({site, &region}, 0);
  return result;
}

int wake_one(pthread_cond_t* condition) {
  return wake(kSignal, [=] { return pthread_cond_signal(condition); });
}

int wake_all(pthread_cond_t* condition) {
  return wake(kBroadcast, [=] { return pthread_cond_broadcast(condition); });
}

}  // namespace

void* wrapper_of(std::string_view name) {
  void* found = nullptr;
  const auto offer = [&](const DescribedRegion& region, auto* wrapper) {
    if (region.description.name == name) found = reinterpret_cast<void*>(wrapper);
  };
  offer(kCreate, create);
  offer(kJoin, join);
  offer(kLock, lock);
  offer(kTryLock, try_lock);
  offer(kTimedLock, timed_lock);
  offer(kClockLock, clock_lock);
  offer(kUnlock, unlock);
  offer(kWait, wait);
  offer(kTimedWait, timed_wait);
  offer(kClockWait, clock_wait);
  offer(kSignal, wake_one);
  offer(kBroadcast, wake_all);
  return found;
}

void admit_main_thread(bool by_locking) {
  if (gettid() == getpid()) main_thread = pthread_self();
  locks_start_recording = by_locking;
}

}  // namespace tracefold::pthreads
