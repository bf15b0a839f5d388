#pragma once

#include <memory>
#include <optional>

#include "compression/expander.hpp"
#include "compression/timestamps/decoder.hpp"
#include "format/tfold/reader.hpp"

namespace tracefold::tfold {

/// One location's events, through all the parts that hold them.
class EventCursor {
 public:
  /// The best times are the timestamps, or else drawn from the histograms.
  enum class Times { Best, None };

  EventCursor(const Reader& reader, std::uint32_t location, Times times = Times::Best);
  /// With the timestamps, or else with times drawn in that way.
  EventCursor(const Reader& reader, std::uint32_t location, Expander::Times drawing, std::uint64_t seed);

  /// Before the first next(): moves on to some point that has no later event than `time` before it.
  Prefix seek(Nanoseconds time);

  bool next(Event& event) {
    if (passed_ == next_stop_ && !prepare()) [[unlikely]] {
      return false;
    }
    ++passed_;
    expander_->next(event);
    if (timestamps_) timestamps_->stamp(expander_->exit(), event);
    return true;
  }

  /// See Expander. It passes over none if they have timestamps.
  Expander::Repeats skip_empty_repeats() {
    if (has_timestamps_) return {};
    const Expander::Repeats repeats = expander_->skip_empty_repeats();
    passed_ += 2 * repeats.calls;
    return repeats;
  }

  struct Batch {
    static constexpr std::uint64_t kSize = 128;
    std::array<Event, kSize> events;
    std::array<std::int64_t, kSize * kMaxValues> values{};
  };
  /// Empty at the end.
  std::span<const Event> read_batch(Batch& room);
  void read_all(EventSink& sink);

  /// That of the current part.
  Expander& expander() { return *expander_; }

 private:
  bool prepare();
  void start_part(Nanoseconds begin);
  bool start_next_part();
  void start_block();
  void seek_event(std::uint64_t event, Prefix& prefix);

  const Reader& reader_;
  std::uint32_t location_;
  bool has_timestamps_;
  Expander::Times drawing_;
  std::uint64_t seed_;
  std::size_t part_ = 0;
  std::size_t next_block_ = 0;
  std::uint64_t passed_ = 0;
  std::uint64_t next_stop_ = 0;  ///< The end of the part or of the block of timestamps.
  std::uint64_t part_end_ = 0;
  std::shared_ptr<const FoldedTrace> trace_;
  std::unique_ptr<Expander> expander_;
  std::optional<TimestampDecoder> timestamps_;
};

}  // namespace tracefold::tfold
