#include "adapters/perf/kernel_events.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "model/support/numbers.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

std::optional<KernelEvent> cache_event_named(std::string_view key) {
  // In the order of the kernel's numbers.
  constexpr auto kCaches =
      std::to_array<std::string_view>({"l1-dcache", "l1-icache", "llc", "dtlb", "itlb", "branch", "node"});
  constexpr auto kAccesses = std::to_array<std::string_view>(
      {"-loads", "-load-misses", "-stores", "-store-misses", "-prefetches", "-prefetch-misses"});
  for (std::uint64_t cache = 0; cache < kCaches.size(); ++cache) {
    for (std::uint64_t access = 0; access < kAccesses.size(); ++access) {
      if (key.starts_with(kCaches[cache]) && key.substr(kCaches[cache].size()) == kAccesses[access])
        return KernelEvent{KernelEvent::Kind::Hardware, cache | access / 2 << 8U | access % 2 << 16U,
                           PERF_TYPE_HW_CACHE};
    }
  }
  return std::nullopt;
}

std::optional<KernelEvent> raw_event_named(std::string_view key) {
  if (!key.starts_with('r')) return std::nullopt;
  const auto code = whole_number_in<std::uint64_t>(key.substr(1), 16);
  if (!code) return std::nullopt;
  KernelEvent event{KernelEvent::Kind::Hardware, 0, PERF_TYPE_RAW};
  event.config = *code;
  return event;
}

}  // namespace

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
      {"alignment-faults", {Fault, PERF_COUNT_SW_ALIGNMENT_FAULTS}},
      {"emulation-faults", {Fault, PERF_COUNT_SW_EMULATION_FAULTS}},
      {"context-switches", {Switch, PERF_COUNT_SW_CONTEXT_SWITCHES}},
      {"cs", {Switch, PERF_COUNT_SW_CONTEXT_SWITCHES}},
      {"cpu-migrations", {Switch, PERF_COUNT_SW_CPU_MIGRATIONS}},
      {"migrations", {Switch, PERF_COUNT_SW_CPU_MIGRATIONS}},
      {"papi-tot-cyc", {Hardware, PERF_COUNT_HW_CPU_CYCLES}},
      {"cycles", {Hardware, PERF_COUNT_HW_CPU_CYCLES}},
      {"cpu-cycles", {Hardware, PERF_COUNT_HW_CPU_CYCLES}},
      {"bus-cycles", {Hardware, PERF_COUNT_HW_BUS_CYCLES}},
      {"ref-cycles", {Hardware, PERF_COUNT_HW_REF_CPU_CYCLES}},
      {"stalled-cycles-frontend", {Hardware, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND}},
      {"stalled-cycles-backend", {Hardware, PERF_COUNT_HW_STALLED_CYCLES_BACKEND}},
      {"papi-tot-ins", {Hardware, PERF_COUNT_HW_INSTRUCTIONS}},
      {"instructions", {Hardware, PERF_COUNT_HW_INSTRUCTIONS}},
      {"cache-references", {Hardware, PERF_COUNT_HW_CACHE_REFERENCES}},
      {"cache-misses", {Hardware, PERF_COUNT_HW_CACHE_MISSES}},
      {"branches", {Hardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS}},
      {"branch-instructions", {Hardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS}},
      {"branch-misses", {Hardware, PERF_COUNT_HW_BRANCH_MISSES}}};
  if (const auto found = events.find(key); found != events.end()) return found->second;
  const std::optional<KernelEvent> of_cache = cache_event_named(key);
  return of_cache ? of_cache : raw_event_named(key);
}

}  // namespace tracefold
