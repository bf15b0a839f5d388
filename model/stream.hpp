// Where producers and consumers of events meet.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "model/definitions.hpp"
#include "model/event.hpp"
#include "model/support/bytes.hpp"

namespace tracefold {

/// Takes one location's events in batches. Times never fall, every Enter gets its Leave, and the
/// outermost region is the program.
class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void consume(std::span<const Event> events) = 0;
};

/// Gives one location's events as they are asked for, so that many locations can be read side by side.
class EventBatches {
 public:
  virtual ~EventBatches() = default;
  /// Valid until the next call; empty at the end.
  virtual std::span<const Event> next() = 0;
};

/// A stored trace.
class EventSource {
 public:
  virtual ~EventSource() = default;
  [[nodiscard]] virtual const Definitions& definitions() const = 0;
  /// False if times are drawn from statistics and counter values are absent.
  [[nodiscard]] virtual bool has_timestamps() const = 0;
  /// `location` indexes definitions().locations.
  virtual void read(std::uint32_t location, EventSink& sink) = 0;
  /// The location cannot be read in any other way meanwhile.
  virtual std::unique_ptr<EventBatches> batches_of(std::uint32_t location) = 0;
};

/// Feeds the events of one location, with the run's ids, to a sink.
using EventFeed = std::function<void(std::uint32_t location, EventSink& sink)>;

/// Takes a long run of bytes in blocks.
class BlockSink {
 public:
  virtual ~BlockSink() = default;
  virtual void append(ByteSpan block) = 0;
};

/// Gives back the blocks that a BlockSink took. A block is valid until the next; an empty one is the end.
class BlockSource {
 public:
  virtual ~BlockSource() = default;
  virtual ByteSpan next_block() = 0;
};

/// Lets a producer of single events feed a sink in batches. Call flush() after the last one.
class EventBatcher {
 public:
  explicit EventBatcher(EventSink& sink) : sink_{sink} {}

  void add(const Event& event) {
    std::array<std::int64_t, kMaxValues>& values = values_[size_];
    for (std::size_t i = 0; i < event.size; ++i) values[i] = event.data[i];
    // Member by member, since copying a struct that was just built stalls the processor.
    Event& copy = events_[size_];
    copy.time = event.time;
    copy.data = values.data();
    copy.region = event.region;
    copy.kind = event.kind;
    copy.site = event.site;
    copy.size = event.size;
    copy.pause_is_last = event.pause_is_last;
    copy.pause = event.pause;
    if (++size_ == kBatch) flush();
  }

  void flush() {
    const std::size_t size = size_;
    size_ = 0;
    sink_.consume({events_.data(), size});
  }

 private:
  static constexpr std::size_t kBatch = 64;
  EventSink& sink_;
  std::size_t size_ = 0;
  std::array<Event, kBatch> events_{};
  std::array<std::array<std::int64_t, kMaxValues>, kBatch> values_{};
};

}  // namespace tracefold
