// TRACEFOLD_OS for one process.
#pragma once

#include <mutex>

#include "adapters/os/thread_watch.hpp"

namespace tracefold::os {

class ProcessWatch {
 public:
  /// When the measurement starts.
  explicit ProcessWatch(Session& session);

  /// In the order of OsCounters.
  static std::vector<MetricForm> counter_forms();
  std::unique_ptr<OsCounters> start_thread();
  /// On the thread that has started MPI.
  void join(bool stands_for_host);
  void add_to(Metrics& metrics);

 private:
  void watch_node(bool does);

  Session& session_;
  RankPreemption preemption_;
  pid_t loading_thread_;
  std::optional<Account> at_loading_;
  std::size_t threads_ = 0;
  std::mutex node_mutex_;
  std::optional<NodeLoad> node_at_start_;
};

}  // namespace tracefold::os
