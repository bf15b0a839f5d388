#include "adapters/papi/kernel_counter.hpp"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <string>

#include "model/text.hpp"

namespace tracefold {
namespace {

/// Well above the numbers that a program expects its own open() to return.
constexpr int kLowestDescriptor = 500;

int open_event(KernelEvent event) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = event.config;
  // User mode only, as in PAPI, unless that would always count zero.
  attributes.exclude_kernel = event.happens_in_kernel ? 0 : 1;
  attributes.exclude_hv = 1;
  const auto opened =
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  const int moved = opened < 0 ? -1 : fcntl(opened, F_DUPFD_CLOEXEC, kLowestDescriptor);
  if (moved < 0) return opened;
  close(opened);
  return moved;
}

}  // namespace

std::optional<KernelEvent> kernel_event_named(std::string_view name) {
  std::string key = lower_case(name);
  std::ranges::replace(key, '_', '-');
  for (const std::string_view prefix : {"perf::", "perf-count-sw-"}) {
    if (key.starts_with(prefix)) key.erase(0, prefix.size());
  }
  const std::map<std::string_view, KernelEvent> events{
      {"task-clock", {PERF_COUNT_SW_TASK_CLOCK, false}},
      {"cpu-clock", {PERF_COUNT_SW_CPU_CLOCK, false}},
      {"page-faults", {PERF_COUNT_SW_PAGE_FAULTS, false}},
      {"faults", {PERF_COUNT_SW_PAGE_FAULTS, false}},
      {"minor-faults", {PERF_COUNT_SW_PAGE_FAULTS_MIN, false}},
      {"major-faults", {PERF_COUNT_SW_PAGE_FAULTS_MAJ, false}},
      {"context-switches", {PERF_COUNT_SW_CONTEXT_SWITCHES, true}},
      {"cs", {PERF_COUNT_SW_CONTEXT_SWITCHES, true}},
      {"cpu-migrations", {PERF_COUNT_SW_CPU_MIGRATIONS, true}},
      {"migrations", {PERF_COUNT_SW_CPU_MIGRATIONS, true}}};
  const auto found = events.find(key);
  return found == events.end() ? std::nullopt : std::optional{found->second};
}

KernelCounter::KernelCounter(KernelEvent event) : descriptor_{open_event(event)} {}

KernelCounter::~KernelCounter() {
  if (is_open()) close(descriptor_);
}

bool KernelCounter::read(std::int64_t& value) const {
  std::int64_t fresh = 0;
  if (::read(descriptor_, &fresh, sizeof fresh) != sizeof fresh) return false;
  value = fresh;
  return true;
}

}  // namespace tracefold
