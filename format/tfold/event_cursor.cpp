#include "format/tfold/event_cursor.hpp"

#include <algorithm>

#include "compression/flow_counts.hpp"

namespace tracefold::tfold {

EventCursor::EventCursor(const Reader& reader, std::uint32_t location, Times times)
    : EventCursor{reader, location, times == Times::Best ? Expander::Times::Drawn : Expander::Times::None,
                  0} {}

EventCursor::EventCursor(const Reader& reader, std::uint32_t location, Expander::Times drawing,
                         std::uint64_t seed)
    : reader_{reader},
      location_{location},
      has_timestamps_{drawing != Expander::Times::None && reader.has_timestamps()},
      drawing_{has_timestamps_ ? Expander::Times::None : drawing},
      seed_{seed} {
  start_part(reader.definitions().locations[location].begin);
  if (trace_->reopened != 0) throw Error{"a thread's first events are missing"};
}

void EventCursor::start_part(Nanoseconds begin) {
  expander_.reset();
  trace_.reset();
  trace_ = reader_.part(reader_.parts_of(location_)[part_]);
  // The walk would show a wrong count too, but only at its end.
  constexpr std::uint64_t kQuicklyWalked = std::uint64_t{1} << 24U;
  if (trace_->member(location_).events > kQuicklyWalked) check_event_count(*trace_, location_);
  expander_ = std::make_unique<Expander>(*trace_, reader_.definitions(), location_, drawing_, begin, seed_);
  part_end_ = passed_ + expander_->walker().events_left();
}

bool EventCursor::start_next_part() {
  const std::size_t open_calls = expander_->walker().callers().size();
  const bool is_last = part_ + 1 == reader_.parts_of(location_).size();
  expander_->walker().finish();
  if (!is_last) {
    ++part_;
    start_part(expander_->time());
  }
  if (open_calls != (is_last ? 0 : trace_->reopened)) throw Error{"a thread's calls are not all left"};
  return !is_last;
}

void EventCursor::start_block() {
  const std::vector<Reader::TimestampBlock>& blocks = reader_.timestamps_of(location_);
  if (next_block_ == blocks.size() || blocks[next_block_].header.first_event != passed_)
    throw Error{"the timestamps section is damaged (some are missing)"};
  const Location& where = reader_.definitions().locations[location_];
  ByteReader in{blocks[next_block_++].section->open()};
  const Nanoseconds start =
      limits::add(where.begin, TimestampHeader::get(in).elapsed, 1, UINT64_MAX, "a time");
  if (timestamps_ && start != timestamps_->time())
    throw Error{"the timestamps section is damaged (it does not start where the one before ends)"};
  timestamps_.emplace(in.raw(in.remaining()), reader_.timing().bound, start,
                      where.has_counters ? reader_.definitions().counters.size() : 0);
  if (next_block_ < blocks.size())
    next_stop_ = std::clamp(blocks[next_block_].header.first_event, passed_ + 1, part_end_);
}

[[gnu::noinline]] bool EventCursor::prepare() {
  while (passed_ == part_end_) {
    if (!start_next_part()) return false;
  }
  next_stop_ = part_end_;
  if (has_timestamps_) start_block();
  return true;
}

/// Decodes straight into the batch, which an EventBatcher would have to copy.
std::span<const Event> EventCursor::read_batch(Batch& room) {
  if (passed_ == next_stop_ && !prepare()) return {};
  const std::span batch{room.events.data(), std::min(Batch::kSize, next_stop_ - passed_)};
  passed_ += batch.size();
  std::array<std::uint32_t, Batch::kSize> room_for_exits;
  const std::span exits{room_for_exits.data(), batch.size()};
  std::int64_t* const free_values = expander_->take(batch, exits, room.values.data());
  if (timestamps_) timestamps_->stamp(exits, batch, free_values);
  return batch;
}

void EventCursor::read_all(EventSink& sink) {
  Batch room;
  for (std::span batch = read_batch(room); !batch.empty(); batch = read_batch(room)) sink.consume(batch);
}

void EventCursor::seek_event(std::uint64_t event, Prefix& prefix) {
  do {
    const std::uint64_t count = std::min(event, part_end_) - passed_;
    expander_->skip_events(count, prefix);
    passed_ += count;
  } while (passed_ < event && start_next_part());
}

Prefix EventCursor::seek(Nanoseconds time) {
  Prefix prefix;
  const Nanoseconds begin = reader_.definitions().locations[location_].begin;
  if (time <= begin) return prefix;
  if (has_timestamps_) {
    const std::vector<Reader::TimestampBlock>& blocks = reader_.timestamps_of(location_);
    while (next_block_ + 1 < blocks.size() && blocks[next_block_ + 1].header.elapsed < time - begin)
      ++next_block_;
    if (next_block_ > 0) seek_event(blocks[next_block_].header.first_event, prefix);
  } else {
    do {
      expander_->skip_until(time, prefix);
      passed_ = part_end_ - expander_->walker().events_left();
    } while (passed_ == part_end_ && start_next_part());
  }
  next_stop_ = passed_;
  return prefix;
}

}  // namespace tracefold::tfold
