// One thread's time off its core, its page faults and its migrations, as counters.
#pragma once

#include <sys/types.h>

#include <atomic>

#include "adapters/os/ration.hpp"
#include "adapters/os/switch_ring.hpp"
#include "runtime/clock.hpp"
#include "runtime/metering/metering.hpp"

namespace tracefold::os {

/// The preemption of the thread that stands for the rank. Only that one writes it.
struct RankPreemption {
  std::atomic<pid_t> thread = 0;
  std::atomic<Ticks> since = 0;  ///< A stretch between events that began earlier does not count.
  std::atomic<Nanoseconds> at_work = 0;
  std::atomic<Nanoseconds> in_mpi = 0;
};

/// Hooks come here when the ring has news, and to ask the kernel if some tens of microseconds have passed.
/// Faults are always asked for: even a perf event that only counts them makes each 4% slower.
class ThreadWatch final : public OsCounters {
 public:
  /// `since` is the thread's account at the start of the clock, if it counts from then.
  ThreadWatch(const Clock& clock, RankPreemption& preemption, std::optional<Account> since,
              bool keeps_files_open);

  /// 0, or the errno for which it has no ring.
  [[nodiscard]] int ring_error() const { return ring_->error(); }
  [[nodiscard]] bool knows_time_queued() const { return audited_.queued.has_value(); }
  void read(Ticks when, bool in_mpi, std::span<std::int64_t, kCount> values) noexcept override;

 private:
  void read_switches(Ticks when) noexcept;
  void ask_for_faults() noexcept;
  void make_up_for_lost_switches() noexcept;
  void ask_kernel(Ticks when) noexcept;
  void catch_up_on_migrations() noexcept;
  void pay(Ticks when, bool in_mpi) noexcept;
  const TickScale& scale_at(Ticks when) noexcept;

  const Clock& clock_;
  RankPreemption& preemption_;
  pid_t thread_;
  Accountant accountant_;
  std::optional<SwitchRing> ring_;

  TimeOff total_;
  std::uint64_t faults_ = 0;
  std::uint64_t migrations_ = 0;
  /// Known, but not yet in the totals. No stretch between two events gets more than its length.
  TimeOff owed_;
  Ticks previous_ = 0;

  Account audited_;
  TimeOff since_audit_;              ///< What the ring has told.
  std::uint64_t faults_before_ = 0;  ///< Added to the kernel's count. It may have wrapped.
  std::uint64_t migrations_before_ = 0;

  Ration fault_questions_;  ///< With a ring.

  // Without a ring.
  int core_ = 0;
  Nanoseconds asked_at_ = 0;
  Ticks next_question_ = 0;

  TickScale scale_{0, 0, 0};
  Ticks scale_good_until_ = 0;
};

}  // namespace tracefold::os
