// What a decoder does while the program has turned recording off. It follows the calls as ever, but hides
// those that begin meanwhile. Their time goes to one region, and those still open are entered when recording
// resumes.
#include "model/annotations.hpp"
#include "model/markers.hpp"
#include "runtime/decoder/decoder_stack.hpp"

namespace tracefold {

void RecordDecoder::switch_to(bool on, Moment now) {
  if (gate_.is_off != on) return;
  static constexpr std::array<std::int64_t, 2> kPositions{0, 1};
  release_held_begins();
  last_counters_ = now.counters;
  leave_off_region(now);
  gate_.is_off = !on;
  ++operations_;
  emit(EventKind::Switch, {}, {now.time, &kPositions[on ? 1 : 0]}, 1);
  if (!on) return enter_off_region(now);

  std::size_t depth = stack_.size();
  while (stack_[depth - 1].is_hidden) --depth;
  // An MPI call that has begun stays hidden, since its first operations are gone.
  for (; depth < stack_.size() && stack_[depth].kind != Kind::Library; ++depth) {
    OpenRegion& open = stack_[depth];
    open.is_hidden = false;
    --gate_.hidden;
    emit(EventKind::Enter, {open.region, catalog_.site_at(open.site)}, now, setup_.counter_count);
    open.entered = last_time_;
  }
  for (; depth < stack_.size(); ++depth) stack_[depth].entered = last_time_;
}

void RecordDecoder::enter_off_region(Moment now) {
  std::size_t depth = stack_.size() - 1;
  while (stack_[depth].is_hidden) --depth;
  if (!gate_.is_off || stack_[depth].kind == Kind::Library) return;
  gate_.off_region = catalog_.user_region(kOffRegion, 0).region;
  emit(EventKind::Enter, {gate_.off_region}, now, setup_.counter_count);
  gate_.off_since = last_time_;
}

void RecordDecoder::leave_off_region(Moment now) {
  if (gate_.off_region == kNone) return;
  emit(EventKind::Leave, {std::exchange(gate_.off_region, kNone)}, now, setup_.counter_count);
  ++region_visits_;
}

/// Readers need MPI_Init and MPI_Finalize on every rank.
bool RecordDecoder::hide_entered(OpenRegion region, Moment now) {
  const LibraryCall* const call = catalog_.regions()[region.region].library_call;
  if (call != nullptr && call->milestone != LibraryCall::Milestone::None) {
    leave_off_region(now);
    return false;
  }
  region.entered = last_time_ = std::max(last_time_, now.time);
  region.is_hidden = true;
  stack_.push_back(region);
  ++gate_.hidden;
  return true;
}

void RecordDecoder::pop_behind_gate(Moment now) {
  // A lane takes the entries above the top for shown ones.
  if (!std::exchange(stack_.back().is_hidden, false)) {
    leave_off_region(now);
    pop_shown(now);
    return enter_off_region(now);
  }
  const OpenRegion left = stack_.back();
  stack_.pop_back();
  --gate_.hidden;
  dropped_user_records_ += 2;
  last_counters_ = now.counters;
  last_time_ = std::max(last_time_, now.time);
  if (left.kind != Kind::Library) return count_for_throttle(left);
  if (--library_depth_ == 0) throttle_.note_landmark(last_time_);
}

/// A call that was under way when recording stopped keeps its operations.
bool RecordDecoder::hides_operation(EventKind kind) {
  const OpenRegion& open = stack_.back();
  if (!open.is_hidden)
    return gate_.is_off && (is_annotation(kind) || (open.kind != Kind::Library && open.kind <= Kind::User));
  if (open.kind == Kind::Library && !std::exchange(gate_.has_hidden_messages, true) &&
      setup_.note_hidden_messages)
    setup_.note_hidden_messages();
  return true;
}

}  // namespace tracefold
