// A library with Score-P's interface for metric plugins, loaded and checked.
#pragma once

#include <scorep/SCOREP_MetricPlugins.h>

#include "model/metrics.hpp"

namespace tracefold::metrics {

class PluginLibrary {
 public:
  /// Loads libNAME.so and initializes it. Throws an Error with the cause.
  explicit PluginLibrary(std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const SCOREP_Metric_Plugin_Info& info() const { return info_; }
  [[nodiscard]] bool is_asynchronous() const { return info_.sync >= SCOREP_METRIC_ASYNC_EVENT; }
  /// The metrics that one word stands for. Throws an Error with the cause if there are none.
  [[nodiscard]] std::vector<MetricForm> metrics_for(std::string token) const;
  /// Whether a list of samples is in the library's own variables, and so cannot be freed.
  [[nodiscard]] bool holds(const void* memory) const;

 private:
  void check() const;

  std::string name_;
  SCOREP_Metric_Plugin_Info info_{};
  std::uint64_t start_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace tracefold::metrics
