// The kernel's own events as counters, for which nothing has to be installed.
#pragma once

#include "adapters/perf/kernel_events.hpp"
#include "runtime/metering/counter_source.hpp"

namespace tracefold {

class KernelSource final : public CounterSource {
 public:
  /// `no_papi` says why the names that the kernel does not know cannot be counted.
  explicit KernelSource(std::string no_papi) : no_papi_{std::move(no_papi)} {}

  Choice choose(std::span<const std::string> names) override;
  std::unique_ptr<ThreadCounters> start_thread() override;
  [[nodiscard]] std::string version() const override { return ""; }

 private:
  std::string no_papi_;
  std::vector<KernelEvent> events_;
};

}  // namespace tracefold
