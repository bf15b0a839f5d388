#pragma once

#include <string>

#include "analysis/waits/wait.hpp"

namespace tracefold::explain {

struct MetricName {
  std::string key;        ///< In JSON.
  std::string cube_name;  ///< Scalasca's, where it has such a metric.
  std::string title;
};

MetricName name_of(waits::Metric metric);

/// The wait states and their like, which come before the other metrics.
inline constexpr std::size_t kWaitMetrics = static_cast<std::size_t>(waits::Metric::Visits);

constexpr bool is_of_threads(waits::Metric metric) {
  return metric == waits::Metric::IdleThreads ||
         waits::is_among_threads(static_cast<waits::WaitKind>(metric));
}

/// Those that add up to the time in which ranks wait for each other.
constexpr bool is_waiting(waits::Metric metric) {
  return (static_cast<std::size_t>(metric) < waits::kWaitKinds && !is_of_threads(metric)) ||
         (metric >= waits::Metric::LateReceiverAfterSender && metric <= waits::Metric::StalledReceive);
}

}  // namespace tracefold::explain
