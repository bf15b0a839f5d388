#pragma once

#include <array>
#include <vector>

#include "compression/timestamps/block_coder.hpp"

namespace tracefold {

/// Reads one block of a TimestampEncoder. A damaged block gives wrong times or an Error.
class TimestampDecoder {
 public:
  /// `block` must outlive the decoder. `start` is the encoder's last_time() before this block.
  TimestampDecoder(ByteSpan block, Nanoseconds bound, Nanoseconds start, std::size_t counters);

  /// Sets the time and pause of an event that has its kind. An Enter or Leave also gets its counters,
  /// which are valid until the next call.
  void stamp(std::uint32_t context, Event& event);
  /// The same for each. Their counters are put at `values`, which has room for them.
  void stamp(std::span<const std::uint32_t> contexts, std::span<Event> events, std::int64_t* values);
  /// That of the latest event.
  [[nodiscard]] Nanoseconds time() const { return time_; }

 private:
  Nanoseconds advance(Nanoseconds delta);
  timestamps::ContextState& plan(std::uint32_t context, EventKind kind);
  void stamp_pause(Event& event);
  void read_counters(timestamps::ContextState& context);

  timestamps::BlockCoder<timestamps::EntropyReader> block_;
  std::vector<timestamps::ContextState> contexts_;
  std::uint64_t events_to_pause_;
  Nanoseconds time_;
  std::size_t counter_count_;
  std::array<std::int64_t, kMaxValues> counters_{};
};

}  // namespace tracefold
