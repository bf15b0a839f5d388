// How a decoder leaves out functions: those that the filter excludes, and those that any thread has muted.
#include <algorithm>

#include "runtime/decoder/decoder_stack.hpp"

namespace tracefold {

bool RecordDecoder::is_excluded(Word header) const {
  if (!is_described(type_of(header)))
    return setup_.excludes_function && setup_.excludes_function(payload_of(header));
  const RegionDescription& about = catalog_.described_region(header).description;
  return about.obeys_filter && setup_.excludes_described && setup_.excludes_described(about);
}

bool RecordDecoder::is_dropped(Word header, Nanoseconds time) {
  if (!dropped_.meet(header)) return dropped_.has(header);
  if (!is_excluded(header)) return false;
  // Once its enter hook is silent, other threads can tell its leaves only by this entry.
  if (mutes_ != nullptr) mutes_->append(header, time);
  drop(header);
  return true;
}

void RecordDecoder::drop(Word header) {
  dropped_.drop(header);
  catalog_.note_dropped(header);
  if (is_described(type_of(header))) catalog_.described_region(header).state = DescribedRegion::State::Silent;
}

void RecordDecoder::mute_due_function() {
  const Word header = std::exchange(due_for_muting_, 0);
  if (mutes_ != nullptr) mutes_->append(header, last_time_);
  mute(header, last_time_);
}

void RecordDecoder::follow_mutes_up_to(Nanoseconds time) {
  for (Mute* next = mutes_ == nullptr ? nullptr : mutes_->next.load(); next != nullptr && next->since <= time;
       next = next->next) {
    mutes_ = next;
    bool is_gone = false;
    for (const Unload* unload = setup_.unloads; unload != unloads_ && !is_gone;) {
      unload = unload->next;
      is_gone = unload->module.contains(payload_of(next->header)) && scale_(unload->when) >= next->since;
    }
    if (!is_gone && !dropped_.has(next->header)) mute(next->header, next->since);
  }
}

void RecordDecoder::mute(Word header, Nanoseconds since) {
  const Moment now{std::max(since, last_time_), last_counters_};
  if (!dropped_.meet(header)) {
    catalog_.note_muted(header, now.time);
    plain_calls_.forget(header);
  }
  drop(header);
  // The leaves of its open visits may never come. Each ends as soon as no other region is open inside it.
  for (std::size_t depth = 1; depth < stack_.size(); ++depth) {
    if (stack_[depth].header != header) continue;
    stack_[depth].kind = Kind::MutedFunction;
    if (depth + 1 < stack_.size()) stack_[depth + 1].plain_exit = kNoPlainExit;
  }
  end_muted_visits(leave_moment(now));
}

void RecordDecoder::end_muted_visits(Moment now) {
  while (stack_.back().kind == Kind::MutedFunction) pop_one(now);
}

void RecordDecoder::retire_modules_unloaded_before(Ticks ticks) {
  for (const Unload* next = unloads_->next; next != nullptr && next->when < ticks; next = next->next) {
    // The module's functions keep their names only until it is retired.
    follow_mutes_up_to(scale_(next->when));
    retire_next_module();
  }
}

void RecordDecoder::retire_next_module() {
  unloads_ = unloads_->next;
  catalog_.retire(unloads_->module);
  dropped_.retire(unloads_->module);
  plain_calls_.forget_all();
}

}  // namespace tracefold
