#include "compression/event_log.hpp"

#include <algorithm>

namespace tracefold {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{128} * 1024;
constexpr std::size_t kMaxEventBytes = (6 + kMaxValues) * kMaxVarintBytes;

}  // namespace

using namespace event_log;

std::uint8_t* EventLogWriter::make_room() {
  if (!block_) {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    block_ = std::make_unique_for_overwrite<std::uint8_t[]>(kBlockBytes + 2 * kLaneEnters * kMaxEventBytes);
    return block_.get();
  }
  if (out_ < block_.get() + kBlockBytes) return out_;
  sink_.append({block_.get(), out_});
  last_time_ = 0;
  return block_.get();
}

void EventLogWriter::consume(std::span<const Event> events) {
  for_each_lane(events, [this](std::span<const Event> part) {
    Lane lane{*this};
    for (const Event& event : part) {
      if (event.pause != 0) lane.pause(event);
      if (event.size != 0 && !is_operation(event.kind)) lane.counters(event);
      if (event.kind == EventKind::Enter) {
        lane.enter(event.region, event.site, event.time);
      } else if (event.kind == EventKind::Leave) {
        lane.leave(event.region, event.time);
      } else {
        lane.operation(event);
      }
    }
  });
}

void EventLogWriter::flush() {
  if (out_ != block_.get()) sink_.append({block_.get(), out_});
  block_.reset();
  out_ = nullptr;
  last_time_ = 0;
}

void read_event_log(BlockSource& source, EventSink& sink) {
  EventBatcher batcher{sink};
  std::array<std::int64_t, kMaxValues> values{};
  for (ByteReader block{source.next_block()}; !block.at_end(); block = ByteReader{source.next_block()}) {
    Nanoseconds time = 0;
    while (!block.at_end()) {
      Event event{.data = values.data()};
      const auto read_values = [&](std::uint64_t count) {
        if (count > kMaxValues) throw Error{"an event has too many values"};
        while (event.size < count) values[event.size++] = block.signed_number();
      };
      std::uint64_t head = block.number();
      if (head == kPause) {
        const std::uint64_t pause = block.number();
        event.pause = static_cast<std::uint32_t>(pause / 2);
        event.pause_is_last = pause % 2 == 1;
        head = block.number();
      }
      if (head % 4 == kCounters) {
        read_values(head / 4);
        head = block.number();
      }
      if (head % 4 == kOperation) {
        if (head / 4 >= kEventKinds) throw Error{"an event is of no known kind"};
        event.kind = static_cast<EventKind>(head / 4);
        read_values(schema_of(event.kind).fields.size());
      } else {
        event.kind = head % 4 == kEnter ? EventKind::Enter : EventKind::Leave;
        event.region = static_cast<RegionId>(head / 4);
        if (event.kind == EventKind::Enter) event.site = static_cast<SiteId>(block.number());
      }
      event.time = time += block.number();
      batcher.add(event);
    }
  }
  batcher.flush();
}

}  // namespace tracefold
