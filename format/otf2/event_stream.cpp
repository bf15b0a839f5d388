#include "format/otf2/event_stream.hpp"

#include <algorithm>
#include <utility>

namespace tracefold::otf2 {
namespace {

constexpr std::size_t kDeepestCalls = 1'000'000;

}  // namespace

EventStream::EventStream(ArchiveDefinitions& archive, std::uint32_t location, LocationNotes& notes,
                         Detail detail, EventSink& sink)
    : archive_{archive},
      origin_{archive.origin.locations[location]},
      notes_{notes},
      keeps_records_{detail == Detail::Records},
      batcher_{sink},
      rate_{archive.origin.ticks_per_second},
      fine_ticks_{rate_},
      times_open_(archive.definitions.regions.size()),
      counters_{notes.first_counters} {}

void EventStream::lose(Losses::Kind kind, const std::string& name) {
  if (!notes_.is_complete) archive_.raw.losses.add(kind, name);
}

bool EventStream::is_in_mpi() const {
  return std::ranges::any_of(stack_, [this](RegionId region) {
    return archive_.definitions.regions[region].paradigm == Paradigm::Mpi;
  });
}

void EventStream::set_time(OTF2_TimeStamp ticks) {
  if (ticks < ticks_) lose(Losses::kChanges, "moved up to the time of the record before");
  ticks_ = std::max(ticks_, ticks);
  if (!begin_) begin_ = ticks_;
}

void EventStream::set_counters(std::span<const OTF2_MetricValue> values) {
  if (std::exchange(unused_counters_, ticks_)) lose(Losses::kRecords, "METRIC");
  counters_.resize(values.size());
  std::ranges::transform(values, counters_.begin(), &OTF2_MetricValue::signed_int);
  if (!notes_.first_counters.empty()) return;
  // The program's own region has no METRIC record. Tracefold's recorder counts from zero, but other tools and
  // excerpts start anywhere.
  const RunFacts& run = archive_.definitions.run;
  const bool is_own_run = run.intrusion.knows_overhead() || !run.complete;
  const bool starts_at_zero = is_own_run && !run.warns_that(kExcerptWarning);
  notes_.first_counters = starts_at_zero ? std::vector<std::int64_t>(counters_.size()) : counters_;
}

void EventStream::take_counters() {
  const std::optional<OTF2_TimeStamp> read_at = std::exchange(unused_counters_, std::nullopt);
  if (read_at == ticks_ || counters_.empty()) return;
  lose(Losses::kChanges, read_at ? "METRIC moved to the next ENTER or LEAVE"
                                 : "ENTER or LEAVE given the latest counter values");
}

void EventStream::enter(RegionId region) {
  open_program();
  take_counters();
  if (stack_.size() > kDeepestCalls)
    throw Error{"its calls are nested more than " + std::to_string(kDeepestCalls) + " deep"};
  stack_.push_back(region);
  ++times_open_[region];
  add_region_event(EventKind::Enter, ticks_);
}

/// Regions that are still open inside it end here too, and their own Leaves are only carried along.
void EventStream::leave(RegionId region) {
  open_program();
  if (times_open_[region] == 0) {
    if (!notes_.is_complete) ++notes_.overlaps;
    return add_foreign(ticks_, op::foreign("leave"), region);
  }
  take_counters();
  while (stack_.back() != region) close_innermost(false);
  close_innermost(true);
}

void EventStream::close_innermost(bool is_recorded) {
  if (!is_recorded) add_foreign(ticks_, op::foreign("unrecorded_leave"));
  add_region_event(EventKind::Leave, ticks_);
  if (stack_.size() > 1) --times_open_[stack_.back()];
  stack_.pop_back();
}

void EventStream::flush_until(OTF2_TimeStamp stop) {
  open_program();
  stop = std::max(stop, ticks_);
  if (const std::optional<Flush> earlier = std::exchange(flush_, std::nullopt)) {
    add_foreign(earlier->start, op::foreign("buffer_flush"),
                static_cast<std::int64_t>(earlier->stop - earlier->start));
    if (!keeps_records_) stop += earlier->stop - earlier->start;
  }
  flush_ = {ticks_, stop};
}

void EventStream::finish() {
  if (unused_counters_) lose(Losses::kRecords, "METRIC");
  if (!begin_) set_time(archive_.raw.clock.offset);
  check_times();
  open_program();
  while (!stack_.empty()) close_innermost(stack_.size() == 1);
  batcher_.flush();
}

/// Tools are not exact about the run's span, and some leave it out.
void EventStream::check_times() {
  if (TickRate::Wide{ticks_} * kNanosecondsPerSecond / rate_.per_second > UINT64_MAX)
    throw Error{"a time is out of range"};
  const RawDefinitions::Clock& clock = archive_.raw.clock;
  const TickRate::Wide slack = clock.length / 100 + rate_.per_second / 1000;
  notes_.has_stray_times = clock.length != 0 && (begin_.value_or(0) + slack < clock.offset ||
                                                 ticks_ > slack + clock.offset + clock.length);
}

void EventStream::add_foreign(OTF2_TimeStamp ticks, std::int64_t record, std::int64_t value) {
  using op::kUnknown;
  if (keeps_records_)
    add_at(ticks, op::Foreign{kUnknown, kUnknown, record, {value, kUnknown, kUnknown, kUnknown, kUnknown}});
}

void EventStream::open_program() {
  if (!stack_.empty()) return;
  stack_.push_back(archive_.program);
  const std::vector<std::int64_t> latest = std::exchange(counters_, notes_.first_counters);
  add_region_event(EventKind::Enter, begin_.value_or(0));
  counters_ = latest;
}

void EventStream::add_region_event(EventKind kind, OTF2_TimeStamp ticks) {
  pass_on(ticks, {.data = counters_.data(),
                  .region = stack_.back(),
                  .kind = kind,
                  .size = static_cast<std::uint8_t>(counters_.size())});
}

/// A flush becomes the next event's pause, unless its record is wanted and could not be made from that.
void EventStream::settle_flush(OTF2_TimeStamp ticks, Event& event) {
  const auto [start, stop] = *std::exchange(flush_, std::nullopt);
  const bool is_a_pause = rate_.per_second == kNanosecondsPerSecond && start < stop && stop <= ticks &&
                          stop - start <= UINT32_MAX && (start == last_event_ || stop == ticks);
  if (keeps_records_ && !is_a_pause)
    return add_foreign(start, op::foreign("buffer_flush"), static_cast<std::int64_t>(stop - start));
  event.pause = static_cast<std::uint32_t>(
      std::min<Nanoseconds>(rate_.to_nanoseconds(std::min(stop - start, ticks - last_event_)), UINT32_MAX));
  event.pause_is_last = event.pause != 0 && start > last_event_;
}

void EventStream::pass_on(OTF2_TimeStamp ticks, Event event) {
  if (flush_) settle_flush(ticks, event);
  event.time = rate_.to_nanoseconds(ticks);
  if (keeps_records_ && !notes_.is_complete && origin_.fine_ticks.size() <= kMostFineTickBytes)
    fine_ticks_.append(origin_.fine_ticks, ticks - rate_.to_ticks(event.time));
  last_event_ = ticks;
  batcher_.add(event);
}

}  // namespace tracefold::otf2
