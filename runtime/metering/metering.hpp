// What a session needs of the adapters for TRACEFOLD_METRICS and TRACEFOLD_OS.
#pragma once

#include <map>

#include "model/metrics.hpp"
#include "runtime/metering/counter_source.hpp"
#include "runtime/tick_scale.hpp"

namespace tracefold {

class Session;
struct Settings;

/// The counters of TRACEFOLD_OS for one thread. Unlike others, they can be read for a moment that has passed.
class OsCounters {
 public:
  /// Blocked, preempted, page faults, migrations.
  static constexpr std::size_t kCount = 4;

  virtual ~OsCounters() = default;
  /// `in_mpi` is about the time since the event before. It also sets the thread's CounterWatch.
  virtual void read(Ticks when, bool in_mpi, std::span<std::int64_t, kCount> values) noexcept = 0;
};

/// The values of `os` follow those of `counters`. Either may be null.
struct ThreadMeters {
  std::unique_ptr<ThreadCounters> counters;
  std::size_t count = 0;  ///< Of `counters`, which may have only gauges to read.
  std::unique_ptr<OsCounters> os;
};

class Metering {
 public:
  /// What a process measures for others too.
  struct Duties {
    bool host = false;
    bool job = false;
  };

  virtual ~Metering() = default;
  /// Finds out what can be measured, and returns the names of the counters. Call once, first.
  virtual std::vector<std::string> start() = 0;
  /// For the calling thread; nothing if that fails.
  virtual ThreadMeters start_thread() = 0;
  /// On the thread that has started MPI.
  virtual void join(Duties duties) = 0;
  /// Before the threads are closed: takes the samples that are left.
  virtual void end() = 0;
  /// After they are closed.
  virtual Metrics finish() = 0;
  /// The figures so far, with the samples that no call has returned yet.
  virtual Metrics news() = 0;
  virtual void add_versions(std::map<std::string, std::string>& versions) const = 0;
};

/// Defined by the adapters, so null in a program that only reads journals.
[[gnu::weak]] std::unique_ptr<Metering> make_metering(Session& session, const Settings& settings);

}  // namespace tracefold
