#include "adapters/os/process_watch.hpp"

#include <unistd.h>

#include <cstring>

#include "adapters/os/node_times.hpp"
#include "runtime/messages.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::os {
namespace {

std::string fallback_warning(const ThreadWatch& watch) {
  const int error = watch.ring_error();
  std::string text = error == ENOMEM ? "there is too little locked memory for perf_event_open (see ulimit -l)"
                                     : std::string{"perf_event_open is "} +
                                           (is_forbidden(error) ? "forbidden" : "not available") + " (" +
                                           std::strerror(error) + ")";
  text +=
      ", so TRACEFOLD_OS falls back on getrusage and /proc: regions under 0.1 ms may get their neighbours' "
      "figures";
  if (!watch.knows_time_queued())
    text +=
        "; without /proc/self/schedstat, blocked and preempted time are told apart by the number of switches";
  return text;
}

}  // namespace

ProcessWatch::ProcessWatch(Session& session)
    : session_{session}, loading_thread_{gettid()}, at_loading_{Accountant{}.account()} {
  preemption_.thread = getpid();
  watch_node(is_first_launched());
}

std::vector<MetricForm> ProcessWatch::counter_forms() {
  const auto time = [](std::string_view name, const char* description) {
    return MetricForm{.name = std::string{name}, .unit = "s", .description = description, .exponent = -9};
  };
  return {time(kBlockedCounter, "Time asleep or waiting for the kernel"),
          time(kPreemptedCounter, "Time ready to run, but without a core"),
          {.name = std::string{kFaultCounter}, .description = "Page faults"},
          {.name = std::string{kMigrationCounter}, .description = "Moves to another core"}};
}

std::unique_ptr<OsCounters> ProcessWatch::start_thread() {
  // A program with hundreds of threads must not run out of file descriptors.
  constexpr std::size_t kMostOpenFiles = 32;
  auto watch = std::make_unique<ThreadWatch>(
      session_.clock(), preemption_,
      gettid() == loading_thread_ && gettid() == getpid() ? at_loading_ : std::nullopt,
      threads_++ < kMostOpenFiles);
  if (watch->ring_error() != 0) session_.warn(fallback_warning(*watch));
  return watch;
}

void ProcessWatch::join(bool stands_for_host) {
  preemption_.thread = gettid();
  preemption_.since = session_.clock().now();
  preemption_.at_work = preemption_.in_mpi = 0;
  watch_node(stands_for_host);
}

void ProcessWatch::watch_node(bool does) {
  const std::scoped_lock lock{node_mutex_};
  if (!does) return node_at_start_.reset();
  if (!node_at_start_) node_at_start_ = node_load_now();
  if (node_at_start_) node_at_start_->cores = static_cast<std::uint32_t>(sysconf(_SC_NPROCESSORS_ONLN));
}

void ProcessWatch::add_to(Metrics& metrics) {
  metrics.preemptions = {{preemption_.at_work, preemption_.in_mpi}};
  const std::scoped_lock lock{node_mutex_};
  if (!node_at_start_) return;
  if (const std::optional<NodeLoad> now = node_load_now())
    metrics.nodes = {load_between(*node_at_start_, *now)};
}

}  // namespace tracefold::os
