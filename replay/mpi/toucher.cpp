#include "replay/mpi/toucher.hpp"

#include "replay/pacer.hpp"

namespace tracefold::replay {
namespace {

constexpr std::int64_t kCacheLine = 64;

/// Once in each cache line.
void touch_range(volatile char* start, std::int64_t bytes, bool writes) {
  for (std::int64_t at = 0; at < bytes; at += kCacheLine) {
    if (writes) {
      start[at] = 0;
    } else {
      [[maybe_unused]] const char value = start[at];
    }
  }
}

/// Goes on where it stopped, in portions that fit even if every line misses the cache. True when done.
bool touch(MessageMemory& memory, bool writes, std::int64_t deadline) {
  const BufferShape& shape = memory.latest;
  const bool skips_lines = shape.stride - shape.block >= kCacheLine;
  const std::int64_t nanoseconds_per_line = skips_lines ? 100 : 25;
  const std::int64_t bytes_per_line =
      !shape.has_gaps() ? kCacheLine
      : skips_lines     ? std::min(shape.block, kCacheLine)
                        : std::max<std::int64_t>(kCacheLine * shape.block / shape.stride, 1);
  while (memory.touched < shape.bytes) {
    const std::int64_t lines =
        std::min(deadline - Pacer::now(), std::int64_t{1} << 30U) / nanoseconds_per_line;
    if (lines < 2) return false;
    const std::int64_t end = std::min(memory.touched + lines * bytes_per_line, shape.bytes);
    if (skips_lines) {
      const std::int64_t last = shape.bytes / shape.block - 1;
      for (std::int64_t at = memory.touched, index = std::min(at / shape.block, last); at < end; ++index) {
        const std::int64_t next = index >= last ? end : std::min(end, (index + 1) * shape.block);
        touch_range(memory.data() + at + index * (shape.stride - shape.block), next - at, writes);
        at = next;
      }
    } else {
      const std::int64_t from = shape.reach_of(memory.touched);
      touch_range(memory.data() + from, shape.reach_of(end) - from, writes);
    }
    memory.touched = end;
  }
  return true;
}

}  // namespace

void Toucher::note_used(MessageMemory& memory, std::int64_t bytes) {
  BufferShape& used = memory.latest;
  used.bytes = std::min(used.bytes, bytes);
  if (used.bytes < used.block) used = {used.receives, used.bytes};
  memory.touched = 0;
  if (used.bytes < kSmallest || memory.awaits_touch || waiting_.size() == kMostWaiting) return;
  memory.awaits_touch = true;
  waiting_.push_back(&memory);
}

void Toucher::write(MessageMemory& memory, const BufferShape& shape, std::int64_t deadline) {
  if (memory.latest.receives || memory.latest.block != shape.block || memory.latest.stride != shape.stride)
    memory.touched = 0;
  memory.latest = shape;
  touch(memory, true, deadline);
}

void Toucher::catch_up(std::int64_t deadline) {
  for (; !waiting_.empty(); waiting_.pop_back()) {
    MessageMemory& memory = *waiting_.back();
    // A program leaves a buffer alone while a request has it.
    if (!memory.is_lent && !touch(memory, !memory.latest.receives, deadline)) return;
    memory.awaits_touch = false;
  }
}

}  // namespace tracefold::replay
