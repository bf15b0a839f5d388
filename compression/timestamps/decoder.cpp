#include "compression/timestamps/decoder.hpp"

namespace tracefold {
namespace {

using timestamps::ContextState;

[[noreturn, gnu::noinline]] void fail_late() {
  throw Error{"a block of timestamps has a time beyond 64 bits"};
}

}  // namespace

TimestampDecoder::TimestampDecoder(ByteSpan block, Nanoseconds bound, Nanoseconds start, std::size_t counters)
    : block_{timestamps::EntropyReader{block}, std::min(bound, timestamps::kLargestBound), counters, 0},
      events_to_pause_{block_.code_pause_distance(0)},
      time_{start},
      counter_count_{counters} {
  if (counters > kMaxValues) throw Error{"a location has too many counters"};
}

Nanoseconds TimestampDecoder::advance(Nanoseconds delta) {
  if (__builtin_add_overflow(time_, delta, &time_)) [[unlikely]] {
    fail_late();
  }
  return time_;
}

[[gnu::noinline]] ContextState& TimestampDecoder::plan(std::uint32_t context, EventKind kind) {
  if (context >= contexts_.size()) contexts_.resize(std::size_t{context} + 1);
  return contexts_[context] = block_.code_plan(kind, {});
}

[[gnu::noinline]] void TimestampDecoder::stamp_pause(Event& event) {
  const timestamps::Pause pause = block_.code_pause({});
  event.pause = static_cast<std::uint32_t>(pause.interval.length);
  event.pause_is_last = pause.is_last;
  advance(event.pause);
  events_to_pause_ = block_.code_pause_distance(0);
}

[[gnu::noinline, gnu::flatten]] void TimestampDecoder::read_counters(ContextState& context) {
  for (std::size_t i = 0; i < counter_count_; ++i) {
    counters_[i] = wrapping_add(counters_[i], block_.code_counter_change(context, i, 0));
  }
}

[[gnu::noinline, gnu::flatten]] void TimestampDecoder::stamp(std::uint32_t context, Event& event) {
  const bool is_planned = context < contexts_.size() && contexts_[context].is_planned;
  ContextState& state = is_planned ? contexts_[context] : plan(context, event.kind);
  event.pause = 0;
  event.pause_is_last = false;
  // A distance of 0 wraps, and so never runs out.
  if (--events_to_pause_ == 0) [[unlikely]] {
    stamp_pause(event);
  }
  event.time = advance(block_.code_delta(state, {}, {}));
  if (is_operation(event.kind)) return;
  if (counter_count_ != 0) read_counters(state);
  event.data = counters_.data();
  event.size = static_cast<std::uint8_t>(counter_count_);
}

[[gnu::flatten]] void TimestampDecoder::stamp(std::span<const std::uint32_t> contexts,
                                              std::span<Event> events, std::int64_t* values) {
  const std::uint32_t* context = contexts.data();
  for (Event& event : events) {
    const std::uint32_t own = *context++;
    if (counter_count_ == 0 && events_to_pause_ != 1 && own < contexts_.size() && contexts_[own].is_planned)
        [[likely]] {
      --events_to_pause_;
      event.time = contexts_[own].moving == 0 ? time_ : advance(block_.code_delta(contexts_[own], {}, {}));
      continue;
    }
    stamp(own, event);
    if (is_operation(event.kind)) continue;
    event.data = values;
    values = std::copy_n(counters_.data(), counter_count_, values);
  }
}

}  // namespace tracefold
