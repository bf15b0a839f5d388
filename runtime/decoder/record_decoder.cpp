#include "runtime/decoder/record_decoder.hpp"

#include <algorithm>
#include <numeric>

#include "model/markers.hpp"
#include "runtime/decoder/plain_records.hpp"
#include "runtime/muting/partial_mute.hpp"

namespace tracefold {
namespace {

const std::int64_t* as_values(const Word* words) { return reinterpret_cast<const std::int64_t*>(words); }

}  // namespace

class RecordDecoder::BatchLane {
 public:
  /// `counters` are the latest so far.
  BatchLane(Event* out, const std::int64_t* counters, std::size_t count)
      : out_{out}, counters_{counters}, count_{static_cast<std::uint8_t>(count)} {}

  /// For the next enter or leave. Returns their end.
  const Word* take_counters(const Word* words) {
    counters_ = as_values(words);
    return words + count_;
  }
  void enter(RegionId region, SiteId site, Nanoseconds time) {
    *out_++ = {time, counters_, region, site, EventKind::Enter, count_};
  }
  void leave(RegionId region, Nanoseconds time) {
    *out_++ = {time, counters_, region, kUnknownSite, EventKind::Leave, count_};
  }
  void enter_library(RegionId region, SiteId site, Nanoseconds time) { enter(region, site, time); }
  void leave_library(RegionId region, Nanoseconds time) { leave(region, time); }
  void operation(const Event& event) { *out_++ = event; }

  [[nodiscard]] const Event* end() const { return out_; }
  [[nodiscard]] const std::int64_t* counters() const { return counters_; }

 private:
  Event* out_;
  const std::int64_t* counters_;
  std::uint8_t count_;
};

RecordDecoder::RecordDecoder(Setup setup, Nanoseconds begin, EventSink& sink)
    : setup_{std::move(setup)}, sink_{sink}, last_time_{begin}, mutes_{setup_.mutes} {
  for (std::size_t kind = 0; kind < kEventKinds; ++kind)
    field_counts_[kind] = static_cast<std::uint8_t>(schema_of(static_cast<EventKind>(kind)).fields.size());
  summary_.begin = begin;
  summary_.has_counters = setup_.counter_count > 0;
  last_counters_ = kept_counters_.data();
  push({}, kUnknownSite, {begin, last_counters_});
}

inline void RecordDecoder::emit(EventKind kind, Catalog::Call call, Moment now, std::size_t size) {
  const Nanoseconds before = std::exchange(last_time_, std::max(last_time_, now.time));
  batch_[batch_size_] = {last_time_, now.counters, call.region,
                         call.site,  kind,         static_cast<std::uint8_t>(size)};
  if (pause_ != 0 && last_time_ > pause_middle_) [[unlikely]] {
    attach_pause(batch_[batch_size_], before);
  }
  if (++batch_size_ == batch_.size()) [[unlikely]] {
    flush();
  }
}

void RecordDecoder::emit_rare(EventKind kind, Catalog::Call call, Moment now, std::size_t size) {
  emit(kind, call, now, size);
}

void RecordDecoder::note_pause(Nanoseconds start, Nanoseconds end) {
  pause_ += end - std::min(start, end);
  paused_ += end - std::min(start, end);
  pause_middle_ = std::midpoint(start, end);
}

void RecordDecoder::attach_pause(Event& event, Nanoseconds before) {
  event.pause = static_cast<std::uint32_t>(
      std::min<Nanoseconds>({std::exchange(pause_, 0), event.time - before, UINT32_MAX}));
  event.pause_is_last = event.pause != 0 && pause_middle_ > std::midpoint(before, event.time);
  if (mpi_started_ != 0 && !mpi_ended_ && library_depth_ == 0) summary_.paused += event.pause;
}

void RecordDecoder::flush() {
  if (batch_size_ == 0) return;
  sink_.consume({batch_.data(), std::exchange(batch_size_, 0)});
}

void RecordDecoder::push(OpenRegion region, SiteId site, Moment now) {
  last_counters_ = now.counters;
  if (gate_.is_off && hide_entered(region, now)) [[unlikely]] {
    return;
  }
  emit(EventKind::Enter, {region.region, site}, now, setup_.counter_count);
  region.entered = last_time_;
  stack_.push_back(region);
}

void RecordDecoder::pop_one(Moment now) { gate_.hides_any() ? pop_behind_gate(now) : pop_shown(now); }

void RecordDecoder::pop_shown(Moment now) {
  const OpenRegion left = stack_.back();
  stack_.pop_back();
  last_counters_ = now.counters;
  emit(EventKind::Leave, {left.region, kUnknownSite}, now, setup_.counter_count);
  ++(left.kind == Kind::Library ? library_calls_ : region_visits_);
  if (left.kind == Kind::Library) {
    if (--library_depth_ == 0) end_outermost_library_call(left.entered, last_time_);
  } else {
    count_for_throttle(left);
  }
}

void RecordDecoder::count_for_throttle(const OpenRegion& left) {
  if (left.kind == Kind::Function || left.kind == Kind::UnplacedFunction || left.kind == Kind::Throttled) {
    if (setup_.throttles && throttle_.count_visit(left.region, left.entered, last_time_))
      due_for_muting_ = left.header;
  }
}

inline void RecordDecoder::pop(Moment now) {
  pop_one(now);
  if (stack_.back().kind == Kind::MutedFunction) [[unlikely]] {
    end_muted_visits(now);
  }
}

inline void RecordDecoder::pop_frames_up_to(Word frame, Moment now) {
  while (stack_.back().frame <= frame) {
    if (stack_.back().kind == Kind::User) [[unlikely]] {
      setup_.warn("region '" + catalog_.regions()[stack_.back().region].name +
                  "' was still open when its function returned, and was ended there");
    }
    pop(now);
  }
}

RecordDecoder::Moment RecordDecoder::leave_moment(Moment now) const {
  return held_.empty() ? now : Moment{held_.front().time, held_.front().counters.data()};
}

inline void RecordDecoder::enter_function(const Word* record, Moment now) {
  const Word header = record[0];
  const Word frame = record[2];
  const Word site = record[3];
  if (is_dropped(header, now.time)) return dropped_.note_needless(header);
  if (!held_.empty()) [[unlikely]] {
    release_held_begins();
  }
  const Catalog::Call call = catalog_.call(header, site);
  throttle_.meet(call.region, now.time);
  if (!is_placed(frame)) [[unlikely]] {
    return push({stack_.back().frame, header, site, call.region, Kind::UnplacedFunction}, call.site, now);
  }
  if (stack_.back().frame <= frame) [[unlikely]] {
    pop_frames_up_to(frame - 1, now);
    // An inlined function shares its frame and its return address with the one that it is part of.
    const auto host = std::ranges::find_if(stack_.rbegin(), stack_.rend(),
                                           [](const OpenRegion& open) { return open.kind < Kind::User; });
    const bool inlined =
        type_of(header) == RecordType::AddressedEnter && host->site == site && host->header != header;
    if (!inlined) pop_frames_up_to(frame, now);
  }
  push({frame, header, site, call.region, Kind::Function, false, frame}, call.site, now);
}

inline void RecordDecoder::leave_function(const Word* record, Moment now) {
  const Word frame = record[2];
  if ((!is_placed(frame) || frame < stack_.back().frame) && dropped_.holds(record[0])) {
    dropped_.note_needless(record[0]);
  } else if (is_placed(frame)) {
    pop_frames_up_to(frame, leave_moment(now));
  } else if (stack_.back().kind == Kind::UnplacedFunction) {
    pop(leave_moment(now));
  }
}

inline void RecordDecoder::leave_addressed(const Word* record, Moment now) {
  const Word header = header_of(RecordType::AddressedEnter, payload_of(record[0]));
  const Word frame = record[2];
  const bool placed = is_placed(frame);
  if (dropped_.has(header)) return dropped_.note_needless(header);
  now = leave_moment(now);
  if (placed) pop_frames_up_to(frame - 1, now);
  for (std::size_t depth = stack_.size() - 1; depth > 0 && (!placed || stack_[depth].frame == frame);
       --depth) {
    if (stack_[depth].header != header) continue;
    while (stack_.size() > depth) pop(now);
    return;
  }
}

void RecordDecoder::enter_library(const Word* record, Moment now) {
  const bool placed = is_placed(record[2]);
  if (placed) pop_frames_up_to(record[2], now);
  const Catalog::Call call = catalog_.call(record[0], record[3]);
  const LibraryCall::Milestone milestone = catalog_.regions()[call.region].library_call->milestone;
  const bool is_plain = library_depth_ == 0 && milestone == LibraryCall::Milestone::None;
  push({placed ? record[2] : stack_.back().frame, record[0], record[3], call.region, Kind::Library, false,
        is_plain ? kLibraryExit : kNoPlainExit},
       call.site, now);
  ++library_depth_;
  if (milestone == LibraryCall::Milestone::EndsMpi) {
    mpi_ended_ = true;
    if (mpi_started_ != 0) summary_.mpi_span = last_time_ - mpi_started_;
  }
}

void RecordDecoder::leave_library(Moment now) {
  const auto call = std::ranges::find(stack_.rbegin(), stack_.rend(), Kind::Library, &OpenRegion::kind);
  if (call == stack_.rend()) return;
  const LibraryCall::Milestone milestone = catalog_.regions()[call->region].library_call->milestone;
  for (const auto depth = static_cast<std::size_t>(stack_.rend() - call); stack_.size() >= depth;) pop(now);
  if (milestone == LibraryCall::Milestone::StartsMpi) {
    mpi_started_ = last_time_;
    summary_.mpi_time = 0;
  }
}

void RecordDecoder::begin_user(Catalog::Call call, const Word* record, Moment now) {
  if (held_.empty() && is_placed(record[2])) pop_frames_up_to(record[2], now);
  throttle_.note_landmark(now.time);
  // Events in the batch may point at the counters of an earlier held begin.
  if (setup_.counter_count > 0) keep_counters_and_flush();
  HeldBegin& begin = held_.emplace_back(HeldBegin{call, now.time, {}});
  std::copy_n(now.counters, setup_.counter_count, begin.counters.begin());
}

void RecordDecoder::release_held_begins() {
  for (const HeldBegin& begin : held_) {
    const Word header = catalog_.regions()[begin.call.region].described_header;
    push({stack_.back().frame, header, 0, begin.call.region, Kind::User, false,
          header == 0 ? kNoPlainExit : kDescribedExit},
         begin.call.site, {begin.time, begin.counters.data()});
  }
  if (setup_.counter_count > 0) keep_counters_and_flush();
  held_.clear();
}

void RecordDecoder::end_user(std::string_view name, Moment now) {
  throttle_.note_landmark(now.time);
  const auto region = std::ranges::find_if(stack_.rbegin(), stack_.rend(), [&](const OpenRegion& open) {
    return open.kind == Kind::Library ||
           (open.kind == Kind::User && catalog_.regions()[open.region].name == name);
  });
  if (region == stack_.rend() || region->kind != Kind::User) {
    return setup_.warn("region '" + std::string{name} +
                       "' was ended while it was not open; that call was ignored");
  }
  for (const auto depth = static_cast<std::size_t>(stack_.rend() - region); stack_.size() > depth;) {
    if (stack_.back().kind == Kind::User) {
      setup_.warn("region '" + catalog_.regions()[stack_.back().region].name + "' was still open when '" +
                  std::string{name} + "' ended, and was ended with it");
    }
    pop(now);
  }
  pop(now);
}

RecordDecoder::Kind RecordDecoder::kind_of_described(RegionId region) const {
  const RegionDescription& about = catalog_.regions()[region].described->description;
  if (about.paradigm == Paradigm::User) return Kind::User;
  return about.is_landmark ? Kind::Landmark : about.is_throttled ? Kind::Throttled : Kind::Described;
}

void RecordDecoder::enter_described(const Word* record, Moment now) {
  const Word header = record[0];
  if (is_dropped(header, now.time)) return static_cast<void>(++dropped_user_records_);
  if (record[3] == kMutedFromHere) {
    catalog_.call(header, 0);
    return catalog_.note_muted(header, now.time);
  }
  const Catalog::Call call = catalog_.call(header, record[3]);
  const Kind kind = kind_of_described(call.region);
  if (kind == Kind::User) return begin_user(call, record, now);
  if (!held_.empty()) release_held_begins();
  throttle_.meet(call.region, now.time);
  if (kind == Kind::Landmark) throttle_.note_landmark(now.time);
  const bool placed = is_placed(record[2]);
  if (placed) pop_frames_up_to(record[2], now);
  push(
      {placed ? record[2] : stack_.back().frame, header, record[3], call.region, kind, false, kDescribedExit},
      call.site, now);
}

void RecordDecoder::leave_described(const Word* record, Moment now) {
  const Word header = record[0] & ~kLeaveBit;
  if (dropped_.has(header)) return static_cast<void>(++dropped_user_records_);
  const RegionDescription& about = catalog_.described_region(header).description;
  if (about.paradigm == Paradigm::User) {
    if (is_excluded(header)) return;
    if (!held_.empty()) release_held_begins();
    return end_user(about.name, now);
  }
  std::size_t depth = stack_.size() - 1;
  while (depth > 0 && stack_[depth].header != header && stack_[depth].kind != Kind::Library) --depth;
  if (stack_[depth].header != header) return;
  for (now = leave_moment(now); stack_.size() > depth; pop(now)) {
    if (stack_.back().kind == Kind::User) {
      setup_.warn("region '" + catalog_.regions()[stack_.back().region].name + "' was still open when '" +
                  std::string{about.name} + "' ended, and was ended there");
    }
  }
}

const Word* RecordDecoder::decode_other(const Word* record, Nanoseconds time) {
  const RecordType type = type_of(record[0]);
  if (type == RecordType::Pause) {
    note_pause(scale_(record[2]), time);
    return record + 3;
  }
  if (type == RecordType::DescribedEnter) {
    enter_described(record, {time, as_values(record + 4)});
    return record + 4 + setup_.counter_count;
  }
  if (type == RecordType::DescribedLeave) {
    leave_described(record, {time, as_values(record + 2)});
    return record + 2 + setup_.counter_count;
  }
  if (type != RecordType::UserBegin && !held_.empty()) release_held_begins();
  if (type == RecordType::Operation || type == RecordType::FileOperation || type == RecordType::Annotation) {
    const auto kind = static_cast<EventKind>(payload_of(record[0]));
    const std::size_t fields = field_counts_[static_cast<std::size_t>(kind)];
    if (gate_.hides_any() && hides_operation(kind)) return record + 2 + fields;
    // A profile has to see the leave, which ends the parameter's time.
    if (kind == EventKind::Parameter) stack_.back().plain_exit = kNoPlainExit;
    ++operations_;
    emit(kind, {}, {time, as_values(record + 2)}, fields);
    if (type == RecordType::FileOperation)
      catalog_.note_file_work({.time = last_time_, .data = as_values(record + 2), .kind = kind},
                              stack_.back().entered);
    return record + 2 + fields;
  }
  const Word* counters = record + (type == RecordType::LibraryLeave ? 2 : 4);
  if (type == RecordType::LibraryEnter) {
    enter_library(record, {time, as_values(counters)});
  } else if (type == RecordType::LibraryLeave) {
    leave_library({time, as_values(counters)});
  } else {
    const std::string_view name{reinterpret_cast<const char*>(record + 4), payload_of(record[0])};
    counters += words_for(name.size());
    if (record[2] == 0 && name == kOffRegion) {
      switch_to(type == RecordType::UserEnd, {time, as_values(counters)});
    } else if (setup_.excludes_user_region && !is_marker(name) && setup_.excludes_user_region(name)) {
      ++dropped_user_records_;
    } else if (type == RecordType::UserBegin) {
      begin_user(catalog_.user_region(name, record[3]), record, {time, as_values(counters)});
    } else {
      end_user(name, {time, as_values(counters)});
    }
  }
  return counters + setup_.counter_count;
}

const Word* RecordDecoder::decode_record(const Word* record) {
  const std::size_t counters = setup_.counter_count;
  const RecordType type = type_of(record[0]);
  const Nanoseconds time = record[1] == 0 ? last_time_ : scale_(record[1]);
  retire_modules_unloaded_before(record[1]);
  follow_mutes_up_to(time);
  if (type == RecordType::Stack) return decode_stack(record, time);
  if (samples_) end_gap_before(record, time);
  if (type == RecordType::FunctionEnter || type == RecordType::AddressedEnter) {
    enter_function(record, {time, as_values(record + 4)});
    return record + 4 + counters;
  }
  if (type == RecordType::FunctionLeave) {
    leave_function(record, {time, as_values(record + 3)});
  } else if (type == RecordType::AddressedLeave) {
    leave_addressed(record, {time, as_values(record + 3)});
  } else {
    return decode_other(record, time);
  }
  return record + 3 + counters;
}

[[gnu::noinline]] const RecordDecoder::PlainCall* RecordDecoder::admit_plain_call(const Word* record) {
  const bool is_library = type_of(record[0]) == RecordType::LibraryEnter;
  const Nanoseconds time = scale_(record[1]);
  if (!is_library && (record[3] == kMutedFromHere || is_dropped(record[0], time))) return nullptr;
  const Catalog::Call call = catalog_.call(record[0], record[3]);
  if (is_library && catalog_.regions()[call.region].library_call->milestone != LibraryCall::Milestone::None)
    return nullptr;
  throttle_.meet(call.region, time);
  // Sparse, since two calls with one slot keep putting each other out.
  if (16 * catalog_.call_count() > plain_calls_.size() && plain_calls_.size() < 1U << kMostPlainCallBits) {
    plain_calls_ = std::vector<PlainCall>(2 * plain_calls_.size());
    --plain_call_shift_;
  }
  const Kind kind = is_described(type_of(record[0])) ? kind_of_described(call.region) : Kind::Function;
  return &(plain_call_slot(record[0], record[3]) = {record[0], record[3], call, kind});
}

bool RecordDecoder::expects_plain_records() const {
  return held_.empty() && pause_ == 0 && !gate_.hides_any() && !samples_ && unloads_->next == nullptr &&
         (mutes_ == nullptr || mutes_->next == nullptr);
}

[[gnu::flatten]] const Word* RecordDecoder::decode_plain_slice(const Word* record, const Word* end) {
  flush();
  if (setup_.shortcut && setup_.counter_count == 0) return setup_.shortcut(record, end);
  BatchLane lane{batch_.data(), last_counters_, setup_.counter_count};
  record = decode_plain(record, end, lane);
  last_counters_ = lane.counters();
  sink_.consume({batch_.data(), lane.end()});
  return record;
}

std::size_t RecordDecoder::decode(std::span<const Word> records, TickScale scale,
                                  const std::function<bool()>& should_stop) {
  // An enter takes four words, and any other record at least two.
  constexpr std::ptrdiff_t kSliceWords = 4 * kLaneEnters;
  scale_ = scale;
  const Word* record = records.data();
  for (const Word *asked_at = record, *const end = record + records.size(); record < end;) {
    if (should_stop && record - asked_at >= kLeastWords) {
      if (should_stop()) break;
      asked_at = record;
    }
    const Word* const slice_end = record + std::min(end - record, kSliceWords);
    if (expects_plain_records()) record = decode_plain_slice(record, slice_end);
    if (record < slice_end && due_for_muting_ == 0) record = decode_record(record);
    if (due_for_muting_ != 0) mute_due_function();
  }
  keep_counters_and_flush();
  return static_cast<std::size_t>(record - records.data());
}

void RecordDecoder::keep_counters_and_flush() {
  flush();
  if (last_counters_ != kept_counters_.data())
    std::copy_n(last_counters_, setup_.counter_count, kept_counters_.begin());
  last_counters_ = kept_counters_.data();
}

RecordDecoder::Tally RecordDecoder::tally() const {
  const std::uint64_t dropped = dropped_.record_count() + dropped_user_records_;
  return {2 * region_visits_ + dropped, library_calls_, paused_};
}

void RecordDecoder::end_with(EventKind kind, std::int64_t field, Ticks ticks) {
  release_held_begins();
  while (stack_.size() > 2) pop({scale_(ticks), last_counters_});
  decode(
      std::array{header_of(RecordType::Operation, static_cast<Word>(kind)), ticks, static_cast<Word>(field)},
      scale_);
}

void RecordDecoder::close(Nanoseconds end, std::span<const std::int64_t> counters) {
  retire_modules_unloaded_before(UINT64_MAX);
  follow_mutes_up_to(UINT64_MAX);
  release_held_begins();
  if (samples_) end_gap({end, counters.empty() ? nullptr : counters.data()}, 0);
  samples_.reset();
  const Moment now{end, counters.empty() ? last_counters_ : counters.data()};
  leave_off_region(now);
  gate_.is_off = false;
  while (stack_.size() > 1) pop(now);
  flush();
  summary_.events = event_count();
  summary_.duration = last_time_ - summary_.begin;
  // A program may start a thread for every step.
  stack_.shrink_to_fit();
  plain_calls_ = std::vector<PlainCall>{};
  batch_ = std::vector<Event>{};
  throttle_ = {};
  dropped_.forget_functions();
}

}  // namespace tracefold
