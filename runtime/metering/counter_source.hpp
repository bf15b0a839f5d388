// The interface of the plugin that reads performance counters.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tracefold {

/// The counters of one thread, running from zero. Only that thread reads and destroys them.
class ThreadCounters {
 public:
  virtual ~ThreadCounters() = default;
  /// False if the values are too low: those that could not be read are given as before.
  virtual bool read(std::span<std::int64_t> values) noexcept = 0;
  /// A read whose values nobody wants, to time it.
  virtual void rehearse(std::span<std::int64_t> values) noexcept { read(values); }
  /// True if every counter can rise only a little in a short time, unlike one that the program sets.
  [[nodiscard]] virtual bool rise_gradually() const = 0;
};

class CounterSource {
 public:
  struct Choice {
    std::vector<std::string> working;
    std::vector<std::string> problems;
  };

  virtual ~CounterSource() = default;
  /// Finds out which of `names` can be counted together. Call once, first.
  virtual Choice choose(std::span<const std::string> names) = 0;
  /// Starts the chosen counters on the calling thread; null if that fails.
  virtual std::unique_ptr<ThreadCounters> start_thread() = 0;
  [[nodiscard]] virtual std::string version() const = 0;
};

/// Follows its name in a problem.
inline constexpr const char* kNoRoomForCounter = " (there can be only 16 counters)";

inline constexpr const char* kCounterPlugin = "papi";
inline constexpr const char* kCounterPluginEntry = "tracefold_counter_source";
using CounterPluginEntry = CounterSource*();

}  // namespace tracefold
