#include "runtime/decoder/record_decoder.hpp"

#include <algorithm>
#include <numeric>

#include "model/markers.hpp"
#include "runtime/decoder/batch_lane.hpp"
#include "runtime/decoder/decoder_stack.hpp"
#include "runtime/decoder/plain_records.hpp"
#include "runtime/muting/partial_mute.hpp"

namespace tracefold {
namespace {

const std::int64_t* as_values(const Word* words) { return reinterpret_cast<const std::int64_t*>(words); }

}  // namespace

RecordDecoder::RecordDecoder(Setup setup, Nanoseconds begin, EventSink& sink)
    : setup_{std::move(setup)}, sink_{sink}, last_time_{begin}, mutes_{setup_.mutes} {
  for (std::size_t kind = 0; kind < kEventKinds; ++kind)
    field_counts_[kind] = static_cast<std::uint8_t>(schema_of(static_cast<EventKind>(kind)).fields.size());
  summary_.begin = begin;
  summary_.has_counters = setup_.counter_count > 0;
  last_counters_ = kept_counters_.data();
  push({}, kUnknownSite, {begin, last_counters_});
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

inline const Word* RecordDecoder::decode_operation(const Word* record, Nanoseconds time) {
  const auto kind = static_cast<EventKind>(payload_of(record[0]));
  const std::size_t fields = field_counts_[static_cast<std::size_t>(kind)];
  if (gate_.hides_any() && hides_operation(kind)) return record + 2 + fields;
  // A profile has to see the leave, which ends the parameter's time.
  if (kind == EventKind::Parameter) stack_.back().plain_exit = kNoPlainExit;
  ++operations_;
  emit(kind, {}, {time, as_values(record + 2)}, fields);
  if (type_of(record[0]) == RecordType::FileOperation)
    catalog_.note_file_work({.time = last_time_, .data = as_values(record + 2), .kind = kind},
                            stack_.back().entered);
  return record + 2 + fields;
}

inline void RecordDecoder::decode_named(const Word* record, Moment now) {
  const bool ends = type_of(record[0]) == RecordType::UserEnd;
  const std::string_view name{reinterpret_cast<const char*>(record + 4), payload_of(record[0])};
  if (record[2] == 0 && name == kOffRegion) {
    switch_to(ends, now);
  } else if (setup_.excludes_user_region && !is_marker(name) && setup_.excludes_user_region(name)) {
    ++dropped_user_records_;
  } else if (ends) {
    end_user(name, now);
  } else {
    begin_user(catalog_.user_region(name, record[3]), record, now);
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
    return decode_operation(record, time);
  }
  const Word* const counters = record + words_before_counters(record[0]);
  const Moment now{time, as_values(counters)};
  if (type == RecordType::LibraryEnter) {
    enter_library(record, now);
  } else if (type == RecordType::LibraryLeave) {
    leave_library(now);
  } else {
    decode_named(record, now);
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

[[gnu::noinline]] const PlainCall* RecordDecoder::admit_plain_call(const Word* record) {
  const bool is_library = type_of(record[0]) == RecordType::LibraryEnter;
  const Nanoseconds time = scale_(record[1]);
  if (!is_library && (record[3] == kMutedFromHere || is_dropped(record[0], time))) return nullptr;
  const Catalog::Call call = catalog_.call(record[0], record[3]);
  if (is_library && catalog_.regions()[call.region].library_call->milestone != LibraryCall::Milestone::None)
    return nullptr;
  throttle_.meet(call.region, time);
  plain_calls_.make_room_for(catalog_.call_count());
  const Kind kind = is_described(type_of(record[0])) ? kind_of_described(call.region) : Kind::Function;
  return &(plain_calls_.slot(record[0], record[3]) = {record[0], record[3], call, kind});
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
  plain_calls_.release();
  batch_ = std::vector<Event>{};
  throttle_ = {};
  dropped_.forget_functions();
}

}  // namespace tracefold
