#include "adapters/perf/kernel_source.hpp"

#include <array>

#include "adapters/perf/kernel_group.hpp"

namespace tracefold {
namespace {

class KernelCounters final : public ThreadCounters {
 public:
  explicit KernelCounters(std::span<const KernelEvent> events) : group{events} {}

  bool read(std::span<std::int64_t> values) noexcept override { return group.read(values); }
  [[nodiscard]] bool rise_gradually() const override { return true; }

  KernelGroup group;
};

/// Only starting and reading events proves that they are there, permitted and fit together.
std::string_view objection_to(std::span<const KernelEvent> events) {
  KernelGroup trial{events};
  if (trial.error() != 0) return is_forbidden(trial.error()) ? kEventForbidden : kNoSuchEvent;
  std::array<std::int64_t, kMaxValues> ignored{};
  return trial.read(std::span{ignored}.first(events.size())) ? "" : "it does not fit beside the others";
}

}  // namespace

CounterSource::Choice KernelSource::choose(std::span<const std::string> names) {
  Choice choice;
  for (const std::string& name : names) {
    const std::optional<KernelEvent> event = kernel_event_named(name);
    if (event) events_.push_back(*event);
    const std::string_view objection = event ? objection_to(events_) : no_papi_;
    if (objection.empty()) {
      choice.working.push_back(name);
      continue;
    }
    if (event) events_.pop_back();
    choice.problems.push_back(name + " (" + std::string{objection} + ")");
  }
  return choice;
}

std::unique_ptr<ThreadCounters> KernelSource::start_thread() {
  auto counters = std::make_unique<KernelCounters>(events_);
  return counters->group.error() == 0 ? std::move(counters) : nullptr;
}

}  // namespace tracefold
