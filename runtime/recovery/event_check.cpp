#include "runtime/recovery/event_check.hpp"

#include <algorithm>

#include "compression/event_log_reader.hpp"
#include "model/operations.hpp"

namespace tracefold::journal {

void EventCheck::start_after(std::uint64_t events, std::span<const Event> open, Nanoseconds time) {
  count_ = events;
  for (const Event& enter : open) open_.push_back(enter.region);
  begin_ = open.front().time;
  last_time_ = std::max(time, open.back().time);
}

bool EventCheck::has_valid_fields(const Event& operation) const {
  const std::int64_t* value = operation.data;
  return std::ranges::all_of(schema_of(operation.kind).fields, [&](const FieldSchema& field) {
    const std::int64_t own = *value++;
    if (field.role == FieldRole::Communicator)
      return own >= op::kNoComm && own < static_cast<std::int64_t>(bounds_.communicators);
    return field.words.empty() || (own >= 0 && own < std::ssize(field.words));
  });
}

bool EventCheck::fits(const Event& event) const {
  constexpr Nanoseconds kLatest = Nanoseconds{1} << 62U;
  if (event.time < last_time_ || event.time > kLatest ||
      (count_ > 0 && event.pause > event.time - last_time_))
    return false;
  if (is_operation(event.kind))
    return !open_.empty() && event.kind != EventKind::Foreign && has_valid_fields(event);
  if (event.size != bounds_.counters) return false;
  if (event.kind == EventKind::Leave) return !open_.empty() && open_.back() == event.region;
  return event.region < bounds_.catalog->regions().size() && event.site < bounds_.catalog->sites().size() &&
         (event.region == Catalog::kProgram ? count_ == 0 : !open_.empty());
}

void EventCheck::consume(std::span<const Event> events) {
  std::size_t taken = 0;
  for (; taken < events.size() && count_ < limit_; ++taken, ++count_) {
    const Event& event = events[taken];
    has_refused_ = has_refused_ || !fits(event);
    if (has_refused_) break;
    if (count_ == 0) begin_ = event.time;
    last_time_ = event.time;
    if (is_operation(event.kind)) continue;
    std::ranges::copy(event.values(), counters_.begin());
    if (event.kind == EventKind::Enter) {
      open_.push_back(event.region);
    } else {
      open_.pop_back();
    }
  }
  if (sink_ != nullptr) sink_->consume(events.first(taken));
}

void EventCheck::read(BlockSource& log, std::uint64_t limit) {
  limit_ = limit;
  try {
    read_event_log(log, *this);
  } catch (const Error&) {
    has_refused_ |= count_ < limit;
  }
  limit_ = UINT64_MAX;
}

void EventCheck::close() {
  for (; !open_.empty(); open_.pop_back(), ++count_) {
    const Event leave{.time = last_time_,
                      .data = counters_.data(),
                      .region = open_.back(),
                      .kind = EventKind::Leave,
                      .size = static_cast<std::uint8_t>(bounds_.counters)};
    sink_->consume({&leave, 1});
  }
}

}  // namespace tracefold::journal
