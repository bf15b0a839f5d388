// Every timestamp and counter value of one location, entropy-coded apart from the events they belong to.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "compression/range_coder.hpp"
#include "model/flat_map.hpp"
#include "model/stream.hpp"

namespace tracefold {

/// What `trace.tfold` keeps of time.
struct TimingMode {
  bool keeps_timestamps = false;
  Nanoseconds bound = 0;  ///< How far a kept timestamp may be from the true one.
  bool operator==(const TimingMode&) const = default;
};

std::string to_string(TimingMode timing);

/// Learns the distribution of one delta: its length in bits, then its leading bits.
class DeltaModel {
 public:
  /// Writes or reads, depending on the coder; returns the delta.
  template <class Coder>
  std::uint64_t code(Coder& coder, std::uint64_t delta);

 private:
  static constexpr unsigned kLearnedBits = 5;
  using LeadingBits = std::array<BitModel, 1U << kLearnedBits>;

  LeadingBits& leading_bits(unsigned length);

  BitModel is_zero_;
  BitModel same_length_;
  unsigned last_length_ = 0;
  std::array<BitModel, 64> length_{};
  std::vector<std::pair<unsigned, LeadingBits>> leading_;
};

/// Picks the models for an event by its call path, the event before it and itself.
class DeltaContexts {
 public:
  explicit DeltaContexts(std::size_t counters) : counters_{counters} {}
  /// One model for the time, then one for each counter.
  std::vector<DeltaModel>& next(const Event& event);

 private:
  std::size_t counters_;
  std::vector<std::uint64_t> paths_{0};
  std::uint64_t previous_ = 0;
  FlatMap<std::uint64_t, std::vector<DeltaModel>*> by_context_;
  std::deque<std::vector<DeltaModel>> models_;
};

/// Takes events with the run's ids, as an Expander gives them back.
class TimestampEncoder final : public EventSink {
 public:
  TimestampEncoder(BlockSink& sink, Nanoseconds bound, Nanoseconds begin, std::size_t counters);
  void consume(std::span<const Event> events) override;
  void finish() { coder_.finish(); }

 private:
  RangeEncoder coder_;
  DeltaContexts contexts_;
  DeltaModel pauses_;
  Nanoseconds bound_;
  Nanoseconds begin_;
  std::uint64_t steps_ = 0;
  std::array<std::int64_t, kMaxValues> counters_{};
};

class TimestampDecoder {
 public:
  TimestampDecoder(BlockSource& source, Nanoseconds bound, Nanoseconds begin, std::size_t counters);
  /// Sets the time of the next event, and its counters until the next call.
  void stamp(Event& event);

 private:
  RangeDecoder coder_;
  DeltaContexts contexts_;
  DeltaModel pauses_;
  Nanoseconds step_;
  Nanoseconds time_;
  std::size_t counter_count_;
  std::array<std::int64_t, kMaxValues> counters_{};
};

}  // namespace tracefold
