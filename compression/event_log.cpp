#include "compression/event_log.hpp"

#include <algorithm>

namespace tracefold {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{128} * 1024;
constexpr std::size_t kMaxEventBytes = (6 + kMaxValues) * kMaxVarintBytes;

// An event starts with a number whose low bits say which of these it is. The rest is the region, or
// the kind of operation.
enum Tag : std::uint8_t { kEnter, kLeave, kOperation, kCounters };
/// No event has counters that number 0, so this is free to say that a pause follows.
constexpr std::uint64_t kPause = kCounters;

}  // namespace

void EventLogWriter::consume(std::span<const Event> events) {
  // Grown on demand, since most threads of a short run need little.
  block_.resize(std::max(block_.size(),
                         std::min(used_ + events.size() * kMaxEventBytes, kBlockBytes + kMaxEventBytes)));
  std::uint8_t* const start = block_.data();
  std::uint8_t* out = start + used_;
  Nanoseconds last_time = last_time_;
  for (const Event& event : events) {
    if (event.pause != 0) [[unlikely]] {
      out =
          put_varint(put_varint(out, kPause), std::uint64_t{event.pause} * 2 + (event.pause_is_last ? 1 : 0));
    }
    if (event.size != 0 && !is_operation(event.kind)) [[unlikely]] {
      out = put_varint(out, std::uint64_t{event.size} << 2U | kCounters);
      for (const std::int64_t value : event.values()) out = put_varint(out, zigzag(value));
    }
    if (event.kind == EventKind::Enter) {
      out = put_varint(put_varint(out, std::uint64_t{event.region} << 2U | kEnter), event.site);
    } else if (event.kind == EventKind::Leave) {
      out = put_varint(out, std::uint64_t{event.region} << 2U | kLeave);
    } else {
      out = put_varint(out, static_cast<std::uint64_t>(event.kind) << 2U | kOperation);
      for (const std::int64_t value : event.values()) out = put_varint(out, zigzag(value));
    }
    out = put_varint(out, event.time - std::exchange(last_time, event.time));
    if (out >= start + kBlockBytes) [[unlikely]] {
      sink_.append({start, out});
      out = start;
      last_time = 0;
    }
  }
  used_ = static_cast<std::size_t>(out - start);
  last_time_ = last_time;
}

void EventLogWriter::flush() {
  if (used_ > 0) sink_.append({block_.data(), used_});
  block_ = Bytes{};
  used_ = 0;
  last_time_ = 0;
}

}  // namespace tracefold
