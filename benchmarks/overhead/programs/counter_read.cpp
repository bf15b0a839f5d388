// Times a bare read of one counter, and says which counter and how it was read. It takes a hardware event
// through PAPI, else the task clock through PAPI, else the task clock from the kernel.
#include <linux/perf_event.h>
#include <papi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "turns.hpp"

namespace {

constexpr std::uint64_t kReadsATurn = 10'000;
constexpr const char* kTaskClock = "perf::TASK-CLOCK";

bool time_reads(const char* event, const char* method, auto read_once) {
  if (!read_once()) return false;
  std::printf("counter %s %s\n", event, method);
  const auto turn = [read_once] {
    for (std::uint64_t index = 0; index < kReadsATurn; ++index) read_once();
    return kReadsATurn;
  };
  take_turns({{"floor", [] { return floor_pairs(kReadsATurn); }}, {"read", turn}}).print();
  return true;
}

bool time_papi(const char* event) {
  int set = PAPI_NULL;
  if (PAPI_create_eventset(&set) != PAPI_OK || PAPI_add_named_event(set, event) != PAPI_OK ||
      PAPI_start(set) != PAPI_OK)
    return false;
  return time_reads(event, "PAPI_read", [set] {
    long long value = 0;
    return PAPI_read(set, &value) == PAPI_OK;
  });
}

bool time_kernel() {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_TASK_CLOCK;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  const auto descriptor = static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0));
  return time_reads(kTaskClock, "read", [descriptor] {
    std::uint64_t value = 0;
    return read(descriptor, &value, sizeof value) == sizeof value;
  });
}

}  // namespace

int main() {
  constexpr auto kVersion = static_cast<int>(PAPI_VER_CURRENT);
  const bool has_papi = PAPI_library_init(kVersion) == kVersion;
  if ((has_papi && (time_papi("PAPI_TOT_INS") || time_papi(kTaskClock))) || time_kernel()) return 0;
  std::fputs("Neither PAPI nor the kernel gives this process a counter.\n", stderr);
  return 1;
}
