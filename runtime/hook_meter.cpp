#include "runtime/hook_meter.hpp"

#include <algorithm>

#include "runtime/thread_recorder.hpp"

namespace tracefold {
namespace {

constexpr std::uint64_t kEventsPerBatch = 16;

}  // namespace

void HookMeter::time_events(ThreadRecorder& recorder) {
  std::array<Ticks, 9> batches{};
  std::array<std::int64_t, kMaxValues> counters{};
  for (Ticks& batch : batches) {
    const Ticks start = recorder.now();
    for (std::uint64_t event = 0; event < kEventsPerBatch; ++event) {
      recorder.counters().read(counters);
      batch = recorder.now() - start;
    }
  }
  std::ranges::sort(batches);
  batch_of_events_ = batches[batches.size() / 2];
}

void HookMeter::add_call(Ticks spent) {
  // Anything as long as this many events was a drain or an interrupt.
  constexpr Ticks kMostBatches = 8;
  if (spent > kMostBatches * batch_of_events_) return;
  in_calls_.fetch_add(spent, std::memory_order_relaxed);
  calls_.fetch_add(1, std::memory_order_relaxed);
}

HookCosts HookMeter::costs(TickScale scale) const {
  constexpr std::uint64_t kPicosecondsPerNanosecond = 1000;
  const auto each = [&](Ticks ticks, std::uint64_t count) {
    return scale.length_of(ticks * kPicosecondsPerNanosecond / count);
  };
  const std::uint64_t event = each(batch_of_events_, kEventsPerBatch);
  const std::uint64_t calls = calls_.load(std::memory_order_relaxed);
  return {event, calls == 0 ? event : each(in_calls_.load(std::memory_order_relaxed), calls)};
}

}  // namespace tracefold
