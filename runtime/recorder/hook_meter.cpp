#include "runtime/recorder/hook_meter.hpp"

#include <algorithm>

#include "runtime/hooks/library_hooks.hpp"
#include "runtime/recorder/thread_recorder.hpp"

namespace tracefold {
namespace {

constexpr std::uint64_t kEventsPerBatch = 64;
constexpr std::size_t kWordsPerEvent = 4;

/// What a function's hook does, but to a buffer that nobody reads.
[[gnu::noinline]] void imitate_hook(HookState& state, ThreadRecorder& recorder) {
  const std::array words{address_of(__builtin_dwarf_cfa()), address_of(__builtin_return_address(0))};
  if (try_append(
          state, words[1], [] { return read_counter(); }, words))
    return;
  recorder.counters().rehearse();
  *state.cursor = recorder.now();
}

}  // namespace

void HookMeter::time_events(ThreadRecorder& recorder) {
  std::array<Word, kEventsPerBatch * kWordsPerEvent> buffer{};
  Word seal = 0;
  HookState state{.seal = &seal};
  if (tracefold_hook_state.limit != nullptr) state.limit = buffer.data() + buffer.size();
  std::array<Ticks, 9> batches{};
  for (Ticks& batch : batches) {
    state.cursor = buffer.data();
    const Ticks start = recorder.now();
    // The batch's own clock reads stand for one event.
    for (std::uint64_t event = 1; event < kEventsPerBatch; ++event) imitate_hook(state, recorder);
    batch = recorder.now() - start;
  }
  std::ranges::sort(batches);
  batch_of_events_ = batches[batches.size() / 2];
}

void HookMeter::add_call(Ticks spent) {
  // Anything as long as this many events was a drain or an interrupt.
  constexpr Ticks kMostBatches = 2;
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
