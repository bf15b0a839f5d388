// How a decoder opens and closes regions. It is in line, since every record that no lane takes comes by here.
#pragma once

#include <algorithm>
#include <utility>

#include "runtime/decoder/record_decoder.hpp"

namespace tracefold {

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

inline void RecordDecoder::flush() {
  if (batch_size_ == 0) return;
  sink_.consume({batch_.data(), std::exchange(batch_size_, 0)});
}

inline void RecordDecoder::push(OpenRegion region, SiteId site, Moment now) {
  last_counters_ = now.counters;
  if (gate_.is_off && hide_entered(region, now)) [[unlikely]] {
    return;
  }
  emit(EventKind::Enter, {region.region, site}, now, setup_.counter_count);
  region.entered = last_time_;
  stack_.push_back(region);
}

inline void RecordDecoder::pop_shown(Moment now) {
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

inline void RecordDecoder::count_for_throttle(const OpenRegion& left) {
  if (left.kind == Kind::Function || left.kind == Kind::UnplacedFunction || left.kind == Kind::Throttled) {
    if (setup_.throttles && throttle_.count_visit(left.region, left.entered, last_time_))
      due_for_muting_ = left.header;
  }
}

inline void RecordDecoder::pop_one(Moment now) { gate_.hides_any() ? pop_behind_gate(now) : pop_shown(now); }

inline void RecordDecoder::pop(Moment now) {
  pop_one(now);
  if (stack_.back().kind == Kind::MutedFunction) [[unlikely]] {
    end_muted_visits(now);
  }
}

inline void RecordDecoder::pop_frames_up_to(Word frame, Moment now) {
  while (stack_.back().frame <= frame) {
    if (stack_.back().kind == Kind::User) [[unlikely]] {
      warn_of_open_region("its function returned, and was ended there");
    }
    pop(now);
  }
}

inline RecordDecoder::Moment RecordDecoder::leave_moment(Moment now) const {
  return held_.empty() ? now : Moment{held_.front().time, held_.front().counters.data()};
}

}  // namespace tracefold
