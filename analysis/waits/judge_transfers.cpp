// The part of a call's time in which its messages should have been moving.
#include "analysis/waits/judge.hpp"

namespace tracefold::waits {
namespace {

constexpr Instant kShortestStall = 50'000;
constexpr Instant kMostBytesANanosecond = 25;

/// A transfer may also just happen to take as long as the other end was away. So it must have been slower
/// than any copy, or else have ended right after that end's return, but late enough to have moved since.
bool is_a_stall(Instant held, Instant remainder, std::int64_t bytes) {
  if (held < kShortestStall || 2 * held < remainder) return false;
  return bytes < held + remainder || (held >= 8 * remainder && bytes < kMostBytesANanosecond * remainder);
}

}  // namespace

/// Finds a message that was posted at both ends, and yet only moved once the other end came back into MPI.
Instant Judge::find_stall(std::span<const Slot* const> ended, const Beat& beat) {
  const Slot* culprit = nullptr;
  Instant from = 0;
  Instant until = 0;
  for (const Slot* slot : ended) {
    const Offer& other = slot->other;
    if (slot->part.role == Part::Role::Join || slot->part.role == Part::Role::Probe ||
        slot->part.bytes <= kLargestSmallMessage || other.entry.location == kNone)
      continue;
    const Instant back = other.entry.time + other.away_until;
    const Instant start = std::max(beat.released, other.entry.time + other.away_from);
    const bool is_later = back > until || (back == until && slot->part.role == Part::Role::Receive);
    if (!is_later || back > beat.leave || !is_a_stall(back - start, beat.leave - back, slot->part.bytes))
      continue;
    culprit = slot;
    from = start;
    until = back;
  }
  if (culprit == nullptr) return 0;
  const bool receives = culprit->part.role == Part::Role::Receive;
  count(receives ? Metric::StalledSend : Metric::StalledReceive, beat.spot, until - from);
  note_stall(receives ? Stall::Kind::Send : Stall::Kind::Receive, *culprit, beat.spot, until - from);
  return until - from;
}

/// Finds a message that had ample time while both its ends computed, and yet took the end of this call.
Instant Judge::find_put_off(std::span<const Slot* const> ended, const Beat& beat) {
  for (const Slot* slot : ended) {
    const Offer& own = slot->own;
    const Offer& other = slot->other;
    if (slot->part.role != Part::Role::Receive || slot->part.bytes <= kLargestSmallMessage ||
        other.entry.location == kNone || own.entry.location == kNone)
      continue;
    const Instant back = other.entry.time + other.away_until;
    const Instant both_away = std::min(back, own.entry.time + own.away_until) -
                              std::max(other.entry.time + other.away_from, own.entry.time + own.away_from);
    const Instant transfer = beat.leave - std::max(back, beat.released);
    if (transfer < kShortestStall || both_away < transfer ||
        slot->part.bytes > kMostBytesANanosecond * transfer)
      continue;
    note_stall(Stall::Kind::PutOff, *slot, beat.spot, transfer);
    return transfer;
  }
  return 0;
}

void Judge::note_stall(Stall::Kind kind, const Slot& slot, Spot waiting_call, Instant time) {
  const Offer& other = slot.other;
  const WideKey key{mix_hash(mix_hash(0, waiting_call.key()), static_cast<std::uint64_t>(kind)),
                    mix_hash(mix_hash(0, other.spot.key()), other.entry.location)};
  Stall& stall = stalls_.at(key, {kind, waiting_call, other.entry.location, other.spot});
  ++stall.messages;
  stall.bytes += static_cast<double>(slot.part.bytes);
  stall.time += static_cast<double>(time);
}

void Judge::weigh_transfers(std::span<const Slot* const> ended, const Call& call, const Beat& beat) {
  bool has_messages = call.has_messages;
  bool are_small = !call.has_large_messages;
  Instant under_way = kAfterAll;
  Instant computed = 0;
  for (const Slot* slot : ended) {
    const Part& part = slot->part;
    if (part.role != Part::Role::Send && part.role != Part::Role::Receive) continue;
    has_messages = true;
    const bool is_small = part.bytes <= kLargestSmallMessage;
    are_small &= is_small;
    if (part.role == Part::Role::Send && is_small) {
      // A request of another thread has that thread's number for its path.
      const Spot start = slot->own.entry.location == entry_.location ? slot->own.spot : beat.spot;
      Transfer& transfer = transfers_.at(start.key(), {start});
      ++transfer.small_sends;
      transfer.small_bytes += static_cast<double>(part.bytes);
    } else if (part.role == Part::Role::Receive && slot->other.entry.location != kNone) {
      under_way = std::min(under_way, std::max(slot->own.entry.time, slot->other.entry.time));
      computed = std::max(computed, useful_ - slot->useful_before);
    }
  }
  if (!has_messages) return;
  const Instant stalled =
      are_small || call.kind == CallKind::Poll ? 0 : find_stall(ended, beat) + find_put_off(ended, beat);
  Transfer& transfer = transfers_.at(beat.spot.key(), {beat.spot});
  (are_small ? transfer.in_small : transfer.in_large) +=
      std::max<Instant>(beat.leave - beat.released - stalled, 0);
  if (under_way == kAfterAll) return;
  under_way = std::max(under_way, last_arrival_);
  if (stalled == 0) figures_.hidden += std::clamp<Instant>(beat.enter - under_way, 0, computed);
  figures_.exposed += beat.leave - std::clamp(under_way, beat.released, beat.leave);
  last_arrival_ = beat.leave;
}

}  // namespace tracefold::waits
