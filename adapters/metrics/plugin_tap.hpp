// One thread's reading of one plugin.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <span>

#include "adapters/metrics/gauge_log.hpp"
#include "adapters/metrics/plugin_library.hpp"

namespace tracefold {
class Session;
}

namespace tracefold::metrics {

struct PluginMetric {
  MetricForm form;
  bool is_counter = false;  ///< Or else a gauge.
};

/// The thread reads it, and others may ask for its samples or end it meanwhile.
class PluginTap {
 public:
  /// Both must outlive it. It reads nothing until it is opened.
  PluginTap(Session& session, const PluginLibrary& library, std::span<const PluginMetric> metrics);

  void open(std::size_t most_samples);
  /// For a process that turns out not to be the one that reads this plugin.
  void withdraw();
  /// For an enter or a leave. The counters run from zero.
  void read(std::span<std::int64_t> counters) noexcept;
  /// Takes the samples that the plugin still has.
  void collect();
  /// False if a thread is stuck in the plugin.
  bool close();
  void add_gauges(Metrics& metrics, bool only_news);

 private:
  struct Channel {
    const PluginMetric* metric;
    std::int32_t id = -1;
    std::optional<GaugeLog> log;
    std::optional<std::uint64_t> previous;
    double real_total = 0;
    std::int64_t total = 0;
    SCOREP_MetricTimeValuePair* list = nullptr;  ///< The latest that the plugin gave.
  };

  std::unique_lock<std::timed_mutex> lock() { return {mutex_, std::chrono::seconds{2}}; }
  void poll(Channel& channel, Nanoseconds now);
  void take_list(Channel& channel);
  void count(Channel& channel, std::uint64_t bits);

  Session& session_;
  const PluginLibrary& library_;
  std::timed_mutex mutex_;
  std::vector<Channel> channels_;
  bool is_open_ = false;
  bool has_warned_ = false;
  std::optional<Nanoseconds> polled_at_;
};

}  // namespace tracefold::metrics
