// A plain, fast byte form of events, which holds them from the drain until the files are written.
#pragma once

#include <memory>
#include <utility>

#include "model/stream.hpp"
#include "model/support/call_stack.hpp"

namespace tracefold {

namespace event_log {

/// An event starts with a number whose low bits say which of these it is. The rest is the region, or the kind
/// of operation.
enum Tag : std::uint8_t { kEnter, kLeave, kOperation, kCounters };
/// No event has counters that number 0, so this is free to say that a pause follows.
inline constexpr std::uint64_t kPause = kCounters;

}  // namespace event_log

/// Each block can be read without those before it.
class EventLogWriter final : public EventSink {
 public:
  class Lane;

  explicit EventLogWriter(BlockSink& sink) : sink_{sink} {}

  void consume(std::span<const Event> events) override;
  /// Hands the sink all events so far.
  void end_block();
  /// The same, for the last time.
  void flush();

 private:
  /// Where to go on, with room for a lane.
  std::uint8_t* make_room();

  BlockSink& sink_;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch every page.
  std::unique_ptr<std::uint8_t[]> block_;
  std::uint8_t* out_ = nullptr;
  Nanoseconds last_time_ = 0;
};

/// Takes no more than twice kLaneEnters events.
class EventLogWriter::Lane {
 public:
  explicit Lane(EventLogWriter& log) : log_{log}, out_{log.make_room()}, last_time_{log.last_time_} {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() {
    log_.out_ = out_;
    log_.last_time_ = last_time_;
  }

  void enter(RegionId region, SiteId site, Nanoseconds time) {
    put(std::uint64_t{region} << 2U | event_log::kEnter);
    put(site);
    put_time(time);
  }
  void leave(RegionId region, Nanoseconds time) {
    put(std::uint64_t{region} << 2U | event_log::kLeave);
    put_time(time);
  }
  void operation(const Event& event) {
    put(static_cast<std::uint64_t>(event.kind) << 2U | event_log::kOperation);
    put_values(event);
    put_time(event.time);
  }

  // Before the event itself.
  void pause(const Event& event) {
    put(event_log::kPause);
    put(std::uint64_t{event.pause} * 2 + (event.pause_is_last ? 1 : 0));
  }
  void counters(const Event& event) {
    put(std::uint64_t{event.size} << 2U | event_log::kCounters);
    put_values(event);
  }

 private:
  /// Whether a number takes one byte or two is too hard to predict for a branch.
  void put(std::uint64_t number) {
    if (number >= 0x4000) [[unlikely]] {
      out_ = put_varint(out_, number);
      return;
    }
    const std::uint64_t is_long = number >= 0x80 ? 1 : 0;
    out_[0] = static_cast<std::uint8_t>(number | is_long << 7U);
    out_[1] = static_cast<std::uint8_t>(number >> 7U);
    out_ += 1 + is_long;
  }
  void put_time(Nanoseconds time) { put(time - std::exchange(last_time_, time)); }
  void put_values(const Event& event) {
    for (const std::int64_t value : event.values()) put(zigzag(value));
  }

  EventLogWriter& log_;
  std::uint8_t* out_;
  Nanoseconds last_time_;
};

}  // namespace tracefold
