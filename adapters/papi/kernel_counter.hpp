// The kernel's software events, without PAPI. On a processor newer than itself, PAPI turns all of
// perf_event off, even these, which do not depend on the processor.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tracefold {

struct KernelEvent {
  std::uint64_t config;
  bool happens_in_kernel;
};

/// Takes PAPI's names, such as perf::TASK-CLOCK and perf::PERF_COUNT_SW_TASK_CLOCK.
std::optional<KernelEvent> kernel_event_named(std::string_view name);

/// Counts for the calling thread, from zero.
class KernelCounter {
 public:
  explicit KernelCounter(KernelEvent event);
  KernelCounter(const KernelCounter&) = delete;
  KernelCounter& operator=(const KernelCounter&) = delete;
  ~KernelCounter();

  /// If not, errno says why.
  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  bool read(std::int64_t& value) const;

 private:
  int descriptor_;
};

}  // namespace tracefold
