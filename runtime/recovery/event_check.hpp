#pragma once

#include <optional>

#include "model/stream.hpp"
#include "runtime/decoder/catalog.hpp"

namespace tracefold::journal {

/// Lets a thread's events through as far as they are what sinks may expect, and can close what is then open.
class EventCheck final : public EventSink {
 public:
  struct Bounds {
    const Catalog* catalog = nullptr;
    std::size_t communicators = 0;
    std::size_t counters = 0;
  };

  /// For events that follow `events` others, the last of them at `time`.
  void start_after(std::uint64_t events, std::span<const Event> open, Nanoseconds time);
  void set_bounds(Bounds bounds) { bounds_ = bounds; }
  void forward_to(EventSink& sink) { sink_ = &sink; }

  /// Takes those of a log, until there are `limit` in all.
  void read(BlockSource& log, std::uint64_t limit = UINT64_MAX);
  void consume(std::span<const Event> events) override;
  /// Leaves the open regions, at the time of the last event.
  void close();

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] bool has_refused() const { return has_refused_; }
  [[nodiscard]] Nanoseconds begin() const { return begin_; }
  [[nodiscard]] Nanoseconds last_time() const { return last_time_; }

 private:
  [[nodiscard]] bool fits(const Event& event) const;
  [[nodiscard]] bool has_valid_fields(const Event& operation) const;

  Bounds bounds_;
  EventSink* sink_ = nullptr;
  std::uint64_t count_ = 0;
  std::uint64_t limit_ = UINT64_MAX;
  bool has_refused_ = false;
  std::vector<RegionId> open_;
  Nanoseconds begin_ = 0;
  Nanoseconds last_time_ = 0;
  std::array<std::int64_t, kMaxValues> counters_{};
};

}  // namespace tracefold::journal
