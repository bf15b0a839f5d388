#include "adapters/os/thread_watch.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/errno_keeper.hpp"

namespace tracefold::os {
namespace {

/// An audit takes two microseconds. It is due after so much time blocked, or so much time in all.
constexpr Nanoseconds kMostBlockedUnaudited = 200'000;
constexpr Nanoseconds kLongestUnaudited = 10'000'000;

/// Without a ring, the next question is put off by so many times what the last one took, within these bounds.
constexpr Nanoseconds kPauseFactor = 80;
constexpr Nanoseconds kShortestPause = 20'000;
constexpr Nanoseconds kLongestPause = 100'000;
constexpr Nanoseconds kWorthCountingMigrations = 1'000'000;

// What a watch looks at where there is no ring.
constexpr bool kAlwaysMapped = true;
constexpr unsigned long long kStillHead = 0;

Ticks cost_of_usage(const Clock& clock) {
  constexpr int kTrials = 8;
  Ticks quickest = UINT64_MAX;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Ticks start = clock.now();
    Accountant::usage();
    quickest = std::min(quickest, clock.now() - start);
  }
  return quickest;
}

}  // namespace

ThreadWatch::ThreadWatch(const Clock& clock, RankPreemption& preemption, std::optional<Account> since,
                         bool keeps_files_open)
    : clock_{clock}, preemption_{preemption}, thread_{gettid()} {
  if (since) {
    const Account now = accountant_.account();
    owed_ = time_off_between(*since, now);
    faults_ = now.usage.faults - since->usage.faults;
  }
  // The first event on a machine takes milliseconds to open, which are not the program's.
  ring_.emplace();
  if (keeps_files_open) accountant_.keep_files_open();
  fault_questions_ = Ration{cost_of_usage(clock)};
  previous_ = since ? clock.start().ticks : clock.now();
  core_ = sched_getcpu();
  migrations_before_ = Accountant::migrations().value_or(0);
  audited_ = accountant_.account();
  asked_at_ = audited_.time;
  if (ring_->is_mapped()) ring_->switches().skip_all(static_cast<std::uint32_t>(sched_getcpu()));
  faults_before_ = faults_ - audited_.usage.faults;
}

void ThreadWatch::read(Ticks when, bool in_mpi, std::span<std::int64_t, kCount> values) noexcept {
  CounterWatch& watch = tracefold_counter_watch;
  previous_ = std::max(previous_, watch.latest);
  watch.good_until = 0;
  if (ring_->is_mapped()) [[likely]] {
    if (ring_->switches().has_news()) [[unlikely]] {
      read_switches(when);
    }
    if (fault_questions_.take(when)) ask_for_faults();
    ring_->set(watch);
    watch.good_until = fault_questions_.next();
  } else if (ring_->error() != 0) {
    if (when >= next_question_) ask_kernel(when);
    watch = {watch.limit, next_question_, &kAlwaysMapped, &kStillHead};
  }
  if ((owed_.blocked | owed_.preempted) != 0) [[unlikely]] {
    pay(when, in_mpi);
  }
  previous_ = std::max(previous_, when);
  if ((owed_.blocked | owed_.preempted) != 0) watch.good_until = 0;
  watch.values = {total_.blocked, total_.preempted, faults_, migrations_};
  std::ranges::transform(watch.values, values.begin(),
                         [](Word value) { return static_cast<std::int64_t>(value); });
}

/// A scale is as good as its two readings for a small part of the time between them.
const TickScale& ThreadWatch::scale_at(Ticks when) noexcept {
  if (when >= scale_good_until_) {
    const ClockReading now = clock_.read_both();
    scale_ = clock_.scale_up_to(now);
    scale_good_until_ = now.ticks + (now.ticks - clock_.start().ticks) / 1024;
  }
  return scale_;
}

void ThreadWatch::read_switches(Ticks when) noexcept {
  const ErrnoKeeper keeper;
  const Nanoseconds until = scale_at(when)(when);
  std::optional<SwitchLog::Tally> tally = ring_->switches().take(until);
  if (!tally) return make_up_for_lost_switches();
  migrations_ += tally->migrations;
  since_audit_ += tally->off;
  if (since_audit_.blocked >= kMostBlockedUnaudited || until > audited_.time + kLongestUnaudited) {
    const Account now = accountant_.account();
    if (!ring_->switches().has_news()) {
      // A thread that has been woken may wait for a core, and only the scheduler's account shows that.
      const Nanoseconds queued = now.queued && audited_.queued ? excess(*now.queued, *audited_.queued) : 0;
      const Nanoseconds after_waking = std::min(excess(queued, since_audit_.preempted), tally->off.blocked);
      tally->off = {tally->off.blocked - after_waking, tally->off.preempted + after_waking};
      audited_ = now;
      since_audit_ = {};
    }
  }
  owed_ += tally->off;
}

void ThreadWatch::ask_for_faults() noexcept {
  const ErrnoKeeper keeper;
  const std::uint64_t faults = faults_before_ + Accountant::usage().faults;
  if (std::exchange(faults_, faults) == faults) fault_questions_.back_off();
}

void ThreadWatch::make_up_for_lost_switches() noexcept {
  catch_up_on_migrations();
  const Account now = accountant_.account();
  ring_->switches().skip_all(static_cast<std::uint32_t>(sched_getcpu()));
  const TimeOff all = time_off_between(std::exchange(audited_, now), now);
  const TimeOff told = std::exchange(since_audit_, {});
  owed_ += {excess(all.blocked, told.blocked), excess(all.preempted, told.preempted)};
}

void ThreadWatch::catch_up_on_migrations() noexcept {
  migrations_ = std::max(migrations_, excess(Accountant::migrations().value_or(0), migrations_before_));
}

void ThreadWatch::ask_kernel(Ticks when) noexcept {
  const ErrnoKeeper keeper;
  const Ticks start = clock_.now();
  const TickScale& scale = scale_at(when);
  const Nanoseconds asked_before = std::exchange(asked_at_, scale(start));
  Usage usage = Accountant::usage();
  if (const std::uint64_t switches = usage.switches() - audited_.usage.switches(); switches > 0) {
    const Account now = accountant_.account(usage);
    TimeOff off = time_off_between(std::exchange(audited_, now), now);
    // The audit before may be long ago, and what a hypervisor has taken since must not pass for blocking.
    const Nanoseconds passed = excess(now.time, asked_before);
    off.blocked = std::min(off.blocked, excess(passed, off.preempted));
    owed_ += off;
    usage = now.usage;
    const int core = sched_getcpu();
    migrations_ += std::exchange(core_, core) != core ? 1U : 0U;
    if (switches > 1 && passed >= kWorthCountingMigrations) catch_up_on_migrations();
  }
  faults_ = faults_before_ + usage.faults;
  const Ticks taken = std::max<Ticks>(clock_.now() - start, 1);
  const Nanoseconds length = std::max<Nanoseconds>(scale.length_of(taken), 1);
  next_question_ = when + std::clamp(kPauseFactor * length, kShortestPause, kLongestPause) * taken / length;
}

void ThreadWatch::pay(Ticks when, bool in_mpi) noexcept {
  // Less one for the rounding of the two times.
  const Nanoseconds room = excess(scale_at(when).length_of(excess(when, previous_)), 1);
  const Nanoseconds blocked = std::min(owed_.blocked, excess(room, std::min(owed_.preempted, room / 2)));
  const Nanoseconds preempted = std::min(owed_.preempted, room - blocked);
  owed_ = {owed_.blocked - blocked, owed_.preempted - preempted};
  total_ += {blocked, preempted};
  if (preempted > 0 && preemption_.thread.load(std::memory_order_relaxed) == thread_ &&
      previous_ >= preemption_.since.load(std::memory_order_relaxed))
    (in_mpi ? preemption_.in_mpi : preemption_.at_work).fetch_add(preempted, std::memory_order_relaxed);
}

}  // namespace tracefold::os
