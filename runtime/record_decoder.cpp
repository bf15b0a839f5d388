#include "runtime/record_decoder.hpp"

#include <algorithm>
#include <numeric>

namespace tracefold {
namespace {

const std::int64_t* as_values(const Word* words) { return reinterpret_cast<const std::int64_t*>(words); }

}  // namespace

RecordDecoder::RecordDecoder(Setup setup, Nanoseconds begin, EventSink& sink)
    : setup_{std::move(setup)}, sink_{sink}, last_time_{begin} {
  summary_.begin = begin;
  summary_.has_counters = setup_.counter_count > 0;
  last_counters_ = kept_counters_.data();
  push({UINT64_MAX, 0, 0, Catalog::kProgram, Kind::Program}, kUnknownSite, {begin, last_counters_});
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
  summary_.events += batch_size_;
  sink_.consume({batch_.data(), std::exchange(batch_size_, 0)});
}

inline void RecordDecoder::push(OpenRegion region, SiteId site, Moment now) {
  stack_.push_back(region);
  last_counters_ = now.counters;
  emit(EventKind::Enter, {region.region, site}, now, setup_.counter_count);
}

inline void RecordDecoder::pop(Moment now) {
  last_counters_ = now.counters;
  emit(EventKind::Leave, {stack_.back().region, kUnknownSite}, now, setup_.counter_count);
  if (stack_.back().kind == Kind::Library && --library_depth_ == 0 && !mpi_ended_)
    summary_.mpi_time += last_time_ - library_entered_;
  stack_.pop_back();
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

inline RecordDecoder::Moment RecordDecoder::leave_moment(Moment now) const {
  return held_.empty() ? now : Moment{held_.front().time, held_.front().counters.data()};
}

inline void RecordDecoder::enter_function(const Word* record, Moment now) {
  if (!held_.empty()) [[unlikely]] {
    release_held_begins();
  }
  const Word header = record[0];
  const Word frame = record[2];
  const Word site = record[3];
  const Catalog::Call call = catalog_.call(header, site);
  if (!is_placed(frame)) [[unlikely]] {
    return push({stack_.back().frame, header, site, call.region, Kind::UnplacedFunction}, call.site, now);
  }
  if (stack_.back().frame <= frame) [[unlikely]] {
    pop_frames_up_to(frame - 1, now);
    // An inlined function shares its frame and its return address with the one that it is part of.
    const auto host = std::ranges::find_if(stack_.rbegin(), stack_.rend(),
                                           [](const OpenRegion& open) { return open.kind != Kind::User; });
    const bool inlined =
        type_of(header) == RecordType::AddressedEnter && host->site == site && host->header != header;
    if (!inlined) pop_frames_up_to(frame, now);
  }
  push({frame, header, site, call.region, Kind::Function}, call.site, now);
}

inline void RecordDecoder::leave_function(Word frame, Moment now) {
  if (is_placed(frame)) [[likely]] {
    pop_frames_up_to(frame, leave_moment(now));
  } else if (stack_.back().kind == Kind::UnplacedFunction) {
    pop(leave_moment(now));
  }
}

inline void RecordDecoder::leave_addressed(const Word* record, Moment now) {
  const Word header = header_of(RecordType::AddressedEnter, payload_of(record[0]));
  const Word frame = record[2];
  const bool placed = is_placed(frame);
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
  push({placed ? record[2] : stack_.back().frame, record[0], record[3], call.region, Kind::Library},
       call.site, now);
  ++library_calls_;
  if (library_depth_++ == 0) library_entered_ = last_time_;
  if (catalog_.regions()[call.region].library_call().milestone == LibraryCall::Milestone::EndsMpi) {
    mpi_ended_ = true;
    if (mpi_started_ != 0) summary_.mpi_span = last_time_ - mpi_started_;
  }
}

void RecordDecoder::leave_library(Moment now) {
  const auto call = std::ranges::find(stack_.rbegin(), stack_.rend(), Kind::Library, &OpenRegion::kind);
  if (call == stack_.rend()) return;
  const LibraryCall::Milestone milestone = catalog_.regions()[call->region].library_call().milestone;
  for (auto count = call - stack_.rbegin(); count >= 0; --count) pop(now);
  if (milestone == LibraryCall::Milestone::StartsMpi) {
    mpi_started_ = last_time_;
    summary_.mpi_time = 0;
  }
}

void RecordDecoder::begin_user(std::string_view name, const Word* record, Moment now) {
  if (held_.empty() && is_placed(record[2])) pop_frames_up_to(record[2], now);
  // Events in the batch may point at the counters of an earlier held begin.
  if (setup_.counter_count > 0) keep_counters_and_flush();
  HeldBegin& begin = held_.emplace_back(HeldBegin{catalog_.user_region(name, record[3]), now.time, {}});
  std::copy_n(now.counters, setup_.counter_count, begin.counters.begin());
}

void RecordDecoder::release_held_begins() {
  for (const HeldBegin& begin : held_) {
    push({stack_.back().frame, 0, 0, begin.call.region, Kind::User}, begin.call.site,
         {begin.time, begin.counters.data()});
  }
  if (setup_.counter_count > 0) keep_counters_and_flush();
  held_.clear();
}

void RecordDecoder::end_user(std::string_view name, Moment now) {
  const auto region = std::ranges::find_if(stack_.rbegin(), stack_.rend(), [&](const OpenRegion& open) {
    return open.kind == Kind::Library ||
           (open.kind == Kind::User && catalog_.regions()[open.region].name == name);
  });
  if (region == stack_.rend() || region->kind != Kind::User) {
    return setup_.warn("region '" + std::string{name} +
                       "' was ended while it was not open; that call was ignored");
  }
  for (auto inner = region - stack_.rbegin(); inner > 0; --inner) {
    if (stack_.back().kind == Kind::User) {
      setup_.warn("region '" + catalog_.regions()[stack_.back().region].name + "' was still open when '" +
                  std::string{name} + "' ended, and was ended with it");
    }
    pop(now);
  }
  pop(now);
}

const Word* RecordDecoder::decode_other(const Word* record, Nanoseconds time, TickScale scale) {
  const RecordType type = type_of(record[0]);
  if (type == RecordType::Pause) {
    note_pause(scale(record[2]), time);
    return record + 3;
  }
  if (type != RecordType::UserBegin && !held_.empty()) release_held_begins();
  if (type == RecordType::Operation) {
    const auto kind = static_cast<EventKind>(payload_of(record[0]));
    const std::size_t fields = schema_of(kind).fields.size();
    ++operations_;
    emit(kind, {}, {record[1] == 0 ? last_time_ : time, as_values(record + 2)}, fields);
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
    if (type == RecordType::UserBegin) {
      begin_user(name, record, {time, as_values(counters)});
    } else {
      end_user(name, {time, as_values(counters)});
    }
  }
  return counters + setup_.counter_count;
}

/// Nearly all records are calls and returns that fit the stack as it is. This takes those, and stops at
/// any other. It sets members one by one, since copying a struct that was just built stalls the processor.
[[gnu::flatten]] const Word* RecordDecoder::decode_plain_calls(const Word* record, const Word* end,
                                                               TickScale scale) {
  Event* out = batch_.data() + batch_size_;
  Nanoseconds time = last_time_;
  for (; record < end && out + 1 < batch_.data() + batch_.size(); ++out) {
    const Word header = record[0];
    const RecordType type = type_of(header);
    if (type > RecordType::AddressedLeave) break;
    const Word frame = record[2];
    const OpenRegion& top = stack_.back();
    if (type == RecordType::FunctionEnter || type == RecordType::AddressedEnter) {
      if (frame >= top.frame || !is_placed(frame)) break;
      const Catalog::Call call = catalog_.call(header, record[3]);
      OpenRegion& opened = stack_.emplace_back();
      opened.frame = frame;
      opened.header = header;
      opened.site = record[3];
      opened.kind = Kind::Function;
      opened.region = out->region = call.region;
      out->site = call.site;
      out->kind = EventKind::Enter;
    } else {
      const bool is_same_function =
          type == RecordType::FunctionLeave || payload_of(header) == payload_of(top.header);
      if (frame != top.frame || top.kind != Kind::Function || !is_same_function) break;
      out->region = top.region;
      out->site = kUnknownSite;
      out->kind = EventKind::Leave;
      stack_.pop_back();
    }
    out->size = 0;
    out->pause_is_last = false;
    out->pause = 0;
    out->time = time = std::max(time, scale(record[1]));
    record += out->kind == EventKind::Enter ? 4 : 3;
  }
  batch_size_ = static_cast<std::size_t>(out - batch_.data());
  last_time_ = time;
  return record;
}

void RecordDecoder::retire_modules_unloaded_before(Ticks ticks) {
  for (const Unload* next = unloads_->next; next != nullptr && next->when < ticks; next = next->next) {
    catalog_.retire(next->module);
    unloads_ = next;
  }
}

void RecordDecoder::decode(std::span<const Word> records, TickScale scale) {
  const std::size_t counters = setup_.counter_count;
  for (const Word *record = records.data(), *const end = record + records.size(); record < end;) {
    if (counters == 0 && held_.empty() && pause_ == 0 && unloads_->next == nullptr) {
      record = decode_plain_calls(record, end, scale);
      if (record == end) break;
    }
    retire_modules_unloaded_before(record[1]);
    const RecordType type = type_of(record[0]);
    const Nanoseconds time = scale(record[1]);
    if (type == RecordType::FunctionEnter || type == RecordType::AddressedEnter) {
      enter_function(record, {time, as_values(record + 4)});
      record += 4 + counters;
    } else if (type == RecordType::FunctionLeave) {
      leave_function(record[2], {time, as_values(record + 3)});
      record += 3 + counters;
    } else if (type == RecordType::AddressedLeave) {
      leave_addressed(record, {time, as_values(record + 3)});
      record += 3 + counters;
    } else {
      record = decode_other(record, time, scale);
    }
  }
  keep_counters_and_flush();
}

void RecordDecoder::keep_counters_and_flush() {
  flush();
  if (last_counters_ != kept_counters_.data())
    std::copy_n(last_counters_, setup_.counter_count, kept_counters_.begin());
  last_counters_ = kept_counters_.data();
}

RecordDecoder::Tally RecordDecoder::tally() const {
  return {summary_.events - operations_ - 2 * library_calls_, library_calls_, paused_};
}

void RecordDecoder::close(Nanoseconds end, std::span<const std::int64_t> counters) {
  retire_modules_unloaded_before(UINT64_MAX);
  release_held_begins();
  const Moment now{end, counters.empty() ? last_counters_ : counters.data()};
  while (!stack_.empty()) pop(now);
  flush();
  summary_.duration = last_time_ - summary_.begin;
}

}  // namespace tracefold
