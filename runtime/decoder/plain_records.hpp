// The decoder's inner loop, which is compiled once for each kind of lane.
#pragma once

#include "runtime/decoder/record_decoder.hpp"

namespace tracefold {

/// Nearly all records are calls, returns and operations that fit the stack as it is. This takes those, and
/// stops at any other. A call that has no other inside it, as most have not, never gets onto the stack.
template <class Lane>
class RecordDecoder::PlainReader {
 public:
  PlainReader(RecordDecoder& decoder, const Word* record, const Word* end, Lane& lane)
      : decoder_{decoder},
        lane_{lane},
        record_{record},
        end_{end},
        top_{decoder.stack_.lend_top()},
        time_{decoder.last_time_} {}

  /// Returns the first record that it has not taken.
  const Word* read() {
    while (record_ < end_ && take_record()) {
    }
    decoder_.stack_.return_top(top_);
    decoder_.last_time_ = time_;
    return record_;
  }

 private:
  bool take_record() {
    const RecordType type = type_of(record_[0]);
    if (type <= RecordType::AddressedLeave) [[likely]] {
      return (record_[0] & kLeaveBit) == 0 ? enter_function() : leave_function();
    }
    if (type == RecordType::LibraryEnter) return enter_library();
    if (type == RecordType::DescribedEnter) return enter_described();
    if (type == RecordType::DescribedLeave) return leave_described();
    if (top_->plain_exit == kLibraryExit) return continue_library();
    if (type != RecordType::Operation) return false;
    take_operations();
    return true;
  }

  bool enter_function() {
    const Word* const enter = record_;
    const PlainCall* const known = find_call();
    if (known == nullptr) [[unlikely]] {
      return false;
    }
    const Catalog::Call call = known->call;
    const Nanoseconds entered = take_time(4);
    lane_.enter(call.region, call.site, entered);
    if (record_ < end_ && is_leave_of(enter[0], enter[2])) [[likely]] {
      return end_function(enter[0], call.region, entered);
    }
    push(enter, call.region, Kind::Function, enter[2], entered);
    return true;
  }

  bool leave_function() {
    if (!is_leave_of(top_->header, top_->plain_exit)) [[unlikely]] {
      return false;
    }
    const OpenRegion& left = *top_--;
    return end_function(left.header, left.region, left.entered);
  }

  [[nodiscard]] bool is_leave_of(const Word& header, Word frame) const {
    if (type_of(record_[0]) == RecordType::FunctionLeave) [[likely]] {
      return record_[2] == frame;
    }
    return record_[0] == (header | kLeaveBit) && type_of(header) == RecordType::AddressedEnter &&
           record_[2] == frame;
  }

  bool end_function(const Word& header, RegionId region, Nanoseconds entered) {
    lane_.leave(region, take_time(3));
    ++decoder_.region_visits_;
    return count_visit(header, region, entered);
  }

  /// False if the region is to be muted.
  bool count_visit(const Word& header, RegionId region, Nanoseconds entered) {
    if (!decoder_.setup_.throttles || !decoder_.throttle_.count_visit(region, entered, time_)) [[likely]] {
      return true;
    }
    decoder_.due_for_muting_ = header;
    return false;
  }

  bool enter_described() {
    const Word* const enter = record_;
    const PlainCall* const known = enter[2] == 0 ? look_up_call() : find_call();
    if (known == nullptr || (known->kind == Kind::User && !begins_in_place())) [[unlikely]] {
      return false;
    }
    const Catalog::Call call = known->call;
    const Kind kind = known->kind;
    const Nanoseconds entered = take_time(4);
    lane_.enter(call.region, call.site, entered);
    if (kind == Kind::User || kind == Kind::Landmark) decoder_.throttle_.note_landmark(entered);
    if (record_ < end_ && record_[0] == (enter[0] | kLeaveBit))
      return end_described(enter[0], call.region, kind, entered);
    const Word outer_frame = top_->frame;
    push(enter, call.region, kind, kDescribedExit, entered);
    if (enter[2] == 0 || kind == Kind::User) top_->frame = outer_frame;
    return true;
  }

  /// Whether the next record shows that this user region's begin need not be held.
  [[nodiscard]] bool begins_in_place() const {
    if (end_ - record_ <= 4) return false;
    const Word next = record_[4];
    return next == (record_[0] | kLeaveBit) || type_of(next) == RecordType::LibraryEnter ||
           type_of(next) == RecordType::Operation;
  }

  bool leave_described() {
    if (top_->plain_exit != kDescribedExit || record_[0] != (top_->header | kLeaveBit)) [[unlikely]] {
      return false;
    }
    const OpenRegion& left = *top_--;
    return end_described(left.header, left.region, left.kind, left.entered);
  }

  bool end_described(const Word& header, RegionId region, Kind kind, Nanoseconds entered) {
    lane_.leave(region, take_time(2));
    ++decoder_.region_visits_;
    if (kind == Kind::User) decoder_.throttle_.note_landmark(time_);
    return kind != Kind::Throttled || count_visit(header, region, entered);
  }

  bool enter_library() {
    const Word* const enter = record_;
    const PlainCall* const known = decoder_.library_depth_ == 0 ? find_call() : nullptr;
    if (known == nullptr) [[unlikely]] {
      return false;
    }
    const Catalog::Call call = known->call;
    const Nanoseconds entered = take_time(4);
    lane_.enter_library(call.region, call.site, entered);
    if (take_operations()) [[likely]] {
      end_library(call.region, entered);
    } else {
      decoder_.library_depth_ = 1;
      push(enter, call.region, Kind::Library, kLibraryExit, entered);
    }
    return true;
  }

  bool continue_library() {
    if (!take_operations()) return false;
    const OpenRegion& left = *top_--;
    decoder_.library_depth_ = 0;
    end_library(left.region, left.entered);
    return true;
  }

  /// True if the call's leave is next.
  bool take_operations() {
    while (record_ < end_) {
      if (type_of(record_[0]) != RecordType::Operation)
        return type_of(record_[0]) == RecordType::LibraryLeave;
      const auto kind = static_cast<std::uint8_t>(record_[0]);
      if (record_[1] != 0) time_ = std::max(time_, decoder_.scale_(record_[1]));
      const Event event{.time = time_,
                        .data = reinterpret_cast<const std::int64_t*>(record_ + 2),
                        .kind = static_cast<EventKind>(kind),
                        .size = decoder_.field_counts_[kind]};
      record_ += 2 + event.size;
      ++decoder_.operations_;
      lane_.operation(event);
    }
    return false;
  }

  void end_library(RegionId region, Nanoseconds entered) {
    lane_.leave_library(region, take_time(2));
    ++decoder_.library_calls_;
    decoder_.end_outermost_library_call(entered, time_);
  }

  const PlainCall* find_call() {
    if (record_[2] >= top_->frame || !decoder_.is_placed(record_[2])) [[unlikely]] {
      return nullptr;
    }
    return look_up_call();
  }

  const PlainCall* look_up_call() {
    const PlainCall& known = decoder_.plain_calls_.slot(record_[0], record_[3]);
    if (known.header != record_[0] || known.site != record_[3]) [[unlikely]] {
      return decoder_.admit_plain_call(record_);
    }
    return &known;
  }

  /// Of an enter or a leave, and moves on by so many words and its counters.
  Nanoseconds take_time(std::size_t words) {
    time_ = std::max(time_, decoder_.scale_(record_[1]));
    record_ += words;
    if constexpr (requires { lane_.take_counters(record_); }) record_ = lane_.take_counters(record_);
    return time_;
  }

  /// Member by member, since copying a struct that was just built stalls the processor.
  void push(const Word* enter, RegionId region, Kind kind, Word plain_exit, Nanoseconds entered) {
    ++top_;
    top_->frame = enter[2];
    top_->header = enter[0];
    top_->site = enter[3];
    top_->region = region;
    top_->kind = kind;
    top_->plain_exit = plain_exit;
    top_->entered = entered;
  }

  RecordDecoder& decoder_;
  Lane& lane_;
  const Word* record_;
  const Word* end_;
  OpenRegion* top_;
  Nanoseconds time_;
};

template <class Lane>
const Word* RecordDecoder::decode_plain(const Word* record, const Word* end, Lane& lane) {
  return PlainReader<Lane>{*this, record, end, lane}.read();
}

}  // namespace tracefold
