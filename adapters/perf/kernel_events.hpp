// The events that the kernel names itself, and which so need no table of the processor's.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tracefold {

struct KernelEvent {
  /// What makes the count rise, which decides how it can be known without a system call.
  enum class Kind : std::uint8_t { Hardware, Clock, Switch, Fault };

  Kind kind;
  std::uint64_t config;
  std::uint32_t hardware_type = 0;  ///< Whether `config` is of a generic event, of a cache or raw.
};

/// Takes PAPI's names, such as perf::TASK-CLOCK, perf::PERF_COUNT_SW_TASK_CLOCK and PAPI_TOT_INS, and
/// perf's, such as task-clock, L1-dcache-load-misses and r01c2.
std::optional<KernelEvent> kernel_event_named(std::string_view name);

}  // namespace tracefold
