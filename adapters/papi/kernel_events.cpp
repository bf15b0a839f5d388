#include "adapters/papi/kernel_events.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <map>
#include <string>

#include "model/text.hpp"

namespace tracefold {

std::optional<KernelEvent> kernel_event_named(std::string_view name) {
  std::string key = lower_case(name);
  std::ranges::replace(key, '_', '-');
  for (const std::string_view prefix : {"perf::", "perf-count-sw-", "perf-count-hw-"}) {
    if (key.starts_with(prefix)) key.erase(0, prefix.size());
  }
  using enum KernelEvent::Kind;
  const std::map<std::string_view, KernelEvent> events{
      {"task-clock", {Clock, PERF_COUNT_SW_TASK_CLOCK}},
      {"cpu-clock", {Clock, PERF_COUNT_SW_CPU_CLOCK}},
      {"page-faults", {Fault, PERF_COUNT_SW_PAGE_FAULTS}},
      {"faults", {Fault, PERF_COUNT_SW_PAGE_FAULTS}},
      {"minor-faults", {Fault, PERF_COUNT_SW_PAGE_FAULTS_MIN}},
      {"page-faults-min", {Fault, PERF_COUNT_SW_PAGE_FAULTS_MIN}},
      {"major-faults", {Fault, PERF_COUNT_SW_PAGE_FAULTS_MAJ}},
      {"page-faults-maj", {Fault, PERF_COUNT_SW_PAGE_FAULTS_MAJ}},
      {"context-switches", {Switch, PERF_COUNT_SW_CONTEXT_SWITCHES}},
      {"cs", {Switch, PERF_COUNT_SW_CONTEXT_SWITCHES}},
      {"cpu-migrations", {Switch, PERF_COUNT_SW_CPU_MIGRATIONS}},
      {"migrations", {Switch, PERF_COUNT_SW_CPU_MIGRATIONS}},
      {"papi-tot-cyc", {Hardware, PERF_COUNT_HW_CPU_CYCLES}},
      {"cycles", {Hardware, PERF_COUNT_HW_CPU_CYCLES}},
      {"cpu-cycles", {Hardware, PERF_COUNT_HW_CPU_CYCLES}},
      {"papi-tot-ins", {Hardware, PERF_COUNT_HW_INSTRUCTIONS}},
      {"instructions", {Hardware, PERF_COUNT_HW_INSTRUCTIONS}},
      {"cache-references", {Hardware, PERF_COUNT_HW_CACHE_REFERENCES}},
      {"cache-misses", {Hardware, PERF_COUNT_HW_CACHE_MISSES}},
      {"branches", {Hardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS}},
      {"branch-instructions", {Hardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS}},
      {"branch-misses", {Hardware, PERF_COUNT_HW_BRANCH_MISSES}}};
  const auto found = events.find(key);
  return found == events.end() ? std::nullopt : std::optional{found->second};
}

}  // namespace tracefold
