#include "runtime/metering/counter_reader.hpp"

#include <algorithm>
#include <utility>

#include "runtime/errno_keeper.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

CounterReader::CounterReader(Session& session, ThreadMeters meters)
    : session_{session},
      meters_{std::move(meters)},
      count_{meters_.count + (meters_.os ? OsCounters::kCount : 0)},
      needs_slow_path_{meters_.counters != nullptr} {
  if (meters_.counters && meters_.counters->rise_gradually()) decide_on_sharing();
}

void CounterReader::decide_on_sharing() noexcept {
  constexpr int kTrials = 8;
  Nanoseconds quickest = UINT64_MAX;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Nanoseconds start = monotonic_now();
    meters_.counters->read(std::span{shared_}.first(meters_.count));
    quickest = std::min(quickest, monotonic_now() - start);
  }
  if (ReadSharing::pays_for(quickest)) sharing_.emplace(quickest);
}

void CounterReader::read_counters(bool is_enter, std::span<std::int64_t> values) noexcept {
  if (!sharing_) return read_afresh(values);
  const Nanoseconds start = monotonic_now();
  if (!sharing_->serves(is_enter, start)) {
    read_afresh(shared_);
    sharing_->note_read(start, monotonic_now());
  }
  std::copy_n(shared_.begin(), meters_.count, values.begin());
}

void CounterReader::read_afresh(std::span<std::int64_t> values) noexcept {
  const ErrnoKeeper keeper;
  if (!meters_.counters->read(values.first(meters_.count)) && !std::exchange(has_failed_, true))
    session_.note_loss("reading the counters failed, so their totals are too low");
}

std::size_t CounterReader::read(std::span<std::int64_t> values) noexcept {
  if (!meters_.counters && !meters_.os) return 0;
  if (meters_.counters) read_afresh(values);
  read_after_clock(session_.clock().now(), tracefold_hook_state.nesting != Nesting::Outside, values);
  return count_;
}

void CounterReader::rehearse() noexcept {
  if (!meters_.counters) return;
  const ErrnoKeeper keeper;
  std::array<std::int64_t, kMaxValues> ignored;
  meters_.counters->rehearse(std::span{ignored}.first(meters_.count));
}

}  // namespace tracefold
