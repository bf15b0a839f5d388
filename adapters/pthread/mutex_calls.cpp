// The wrappers of mutexes and conditions.
#include "adapters/pthread/recorded_calls.hpp"
#include "adapters/threads/locks.hpp"

namespace tracefold::pthreads {
namespace {

constexpr op::LockKind kMutex = op::LockKind::Pthread;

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

void* mutex_wrapper_of(std::string_view name) {
  return wrapper_among(name, {{kLock, lock},
                              {kTryLock, try_lock},
                              {kTimedLock, timed_lock},
                              {kClockLock, clock_lock},
                              {kUnlock, unlock},
                              {kWait, wait},
                              {kTimedWait, timed_wait},
                              {kClockWait, clock_wait},
                              {kSignal, wake_one},
                              {kBroadcast, wake_all}});
}

}  // namespace tracefold::pthreads
