// How a decoder takes the regions that are no calls: those that the user names, and those that an adapter
// describes.
#include "runtime/decoder/decoder_stack.hpp"
#include "runtime/muting/partial_mute.hpp"

namespace tracefold {

void RecordDecoder::warn_of_open_region(std::string_view when) {
  setup_.warn("region '" + catalog_.regions()[stack_.back().region].name + "' was still open when " +
              std::string{when});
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
      warn_of_open_region("'" + std::string{name} + "' ended, and was ended with it");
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
      warn_of_open_region("'" + std::string{about.name} + "' ended, and was ended there");
    }
  }
}

}  // namespace tracefold
