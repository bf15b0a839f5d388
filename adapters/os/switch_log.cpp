#include "adapters/os/switch_log.hpp"

#include <bit>
#include <numeric>

namespace tracefold::os {

SwitchLog::Record SwitchLog::record_at(std::uint64_t position) const {
  std::array<std::uint64_t, sizeof(Record) / sizeof(std::uint64_t)> words{};
  for (std::size_t i = 0; i < words.size(); ++i)
    words[i] = ring_[(position / sizeof(std::uint64_t) + i) & (ring_.size() - 1)];
  return std::bit_cast<Record>(words);
}

std::optional<SwitchLog::Tally> SwitchLog::take(Nanoseconds until) noexcept {
  const std::uint64_t first = tail_;
  const std::uint64_t head = *head_;
  if (head - first > ring_.size_bytes()) return std::nullopt;
  Tally tally;
  // The thread is running, so every record of its leaving has that of its return after it.
  for (; tail_ != head; tail_ += 2 * sizeof(Record)) {
    const Record out = record_at(tail_);
    const Record in = record_at(tail_ + sizeof(Record));
    const auto is_switch = [](const Record& record, unsigned direction) {
      return record.header.type == PERF_RECORD_SWITCH && record.header.size == sizeof(Record) &&
             (record.header.misc & PERF_RECORD_MISC_SWITCH_OUT) == direction;
    };
    if (head - tail_ < 2 * sizeof(Record) || !is_switch(out, PERF_RECORD_MISC_SWITCH_OUT) ||
        !is_switch(in, 0))
      return std::nullopt;
    if (std::midpoint(out.time, in.time) > until) break;
    const bool was_ready = (out.header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    (was_ready ? tally.off.preempted : tally.off.blocked) += excess(in.time, out.time);
    tally.migrations += std::exchange(core_, in.core) != in.core ? 1U : 0U;
  }
  if (*head_ - first > ring_.size_bytes()) return std::nullopt;
  return tally;
}

}  // namespace tracefold::os
