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
    out_ = block_.get();
  }
  if (out_ >= block_.get() + kBlockBytes) end_block();
  return out_;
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

void EventLogWriter::end_block() {
  if (out_ != block_.get()) sink_.append({block_.get(), out_});
  out_ = block_.get();
  last_time_ = 0;
}

void EventLogWriter::flush() {
  end_block();
  block_.reset();
  out_ = nullptr;
}

}  // namespace tracefold
