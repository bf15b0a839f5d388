// All metric plugins of a process, from their loading to their end.
#pragma once

#include <deque>

#include "adapters/metrics/plugin_tap.hpp"
#include "runtime/metering/metering.hpp"

namespace tracefold::metrics {

class PluginSource {
 public:
  PluginSource(Session& session, const Settings& settings) : session_{session}, settings_{settings} {}

  /// Whether a word of TRACEFOLD_METRICS is meant for this.
  static bool owns(std::string_view word);
  /// Adds at most `room` counters, with names that are not `taken`, and a problem for what is left out.
  void add(std::string_view word, std::size_t room, std::span<const std::string> taken,
           std::vector<std::string>& problems);
  [[nodiscard]] std::vector<MetricForm> counter_forms() const;
  /// Null if this thread has neither counters nor gauges. The first also reads for its process, host and job.
  std::unique_ptr<ThreadCounters> start_thread(bool is_first);

  void join(Metering::Duties duties);
  void end();
  void finalize();
  void add_gauges(Metrics& metrics, bool only_news);

 private:
  struct Plugin {
    PluginLibrary library;
    std::vector<PluginMetric> metrics;
    std::deque<PluginTap> taps;
    std::optional<bool> began_responsible;  ///< What `synchronize` was told, once it has been.
  };

  Plugin& load(const std::string& name);
  void add_metric(Plugin& plugin, MetricForm form, std::size_t& room, std::span<const std::string> taken,
                  std::vector<std::string>& problems);
  [[nodiscard]] bool is_responsible(const Plugin& plugin) const;
  void begin(Plugin& plugin, SCOREP_MetricSynchronizationMode mode) const;
  [[nodiscard]] std::size_t most_samples() const;

  Session& session_;
  const Settings& settings_;
  std::deque<Plugin> plugins_;
  std::optional<Metering::Duties> duties_;  ///< Known once MPI has started.
};

}  // namespace tracefold::metrics
