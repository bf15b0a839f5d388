#include "analysis/export/pairing.hpp"

namespace tracefold {
namespace {

using Need = Milestone::Need;

/// The oldest entry with this key, taken out.
template <class Multimap>
typename Multimap::node_type take_first(Multimap& queue, const typename Multimap::key_type& key) {
  const auto found = queue.lower_bound(key);
  return found == queue.end() || found->first != key ? typename Multimap::node_type{} : queue.extract(found);
}

}  // namespace

MessagePairing::MessagePairing(const Outline& outline, const Selection& selection, Verdicts& verdicts)
    : outline_{outline}, selection_{selection}, verdicts_{verdicts} {
  for (const auto& [id, lane] : outline.lanes) {
    lanes_[id] = {lane.sends_before, lane.receives_before, lane.receives_before, lane.first_paired};
    verdicts_.premature += lane.receives_before - std::min(lane.receives_before, lane.sends_before);
  }
}

bool MessagePairing::skips(const LaneId& lane, bool sends) {
  const auto found = lanes_.find(lane);
  if (found == lanes_.end()) return false;
  return (sends ? found->second.sent : found->second.posted)++ < found->second.first_paired;
}

void MessagePairing::drop(const Sent& sent) {
  if (selection_.has_time(sent.time)) verdicts_.dropped.insert(sent.id);
}

std::uint32_t MessagePairing::send(const End& end) {
  const Milestone& send = end.milestone;
  const Channel channel{{send.comm, end.rank, send.peer}, send.tag};
  const Sent sent{end.id, send.time, send.bytes};
  if (const auto found = lanes_.find(channel.first); found != lanes_.end()) {
    Lane& lane = found->second;
    if (lane.sent == lane.received) lane.filled_at = send.time;
    if (send.time < selection_.from && lane.sent < outline_.lanes.at(channel.first).receives_before)
      --verdicts_.premature;
  }
  if (skips(channel.first, true)) {
    verdicts_.jumped_too_far |= selection_.has_time(sent.time);
    drop(sent);
  } else if (const auto post = take_first(posts_, channel)) {
    Receive& receive = receives_.at(post.mapped());
    receive.sent = sent;
    return receive.location;
  } else if (sent.time < kBeyond) {
    sends_.emplace(channel, sent);
  }
  return kNone;
}

void MessagePairing::post(const End& end) {
  const Milestone& post = end.milestone;
  const Channel channel{{post.comm, post.peer, end.rank}, post.tag};
  Receive& receive =
      receives_[end.id] = {channel, end.location, post.bytes, post.time, skips(channel.first, false)};
  if (receive.is_skipped) return;
  if (const auto sent = take_first(sends_, channel)) {
    receive.sent = sent.mapped();
  } else {
    posts_.emplace(channel, end.id);
  }
}

std::optional<Nanoseconds> MessagePairing::sent_at(MilestoneId post) const {
  const Receive& receive = receives_.at(post);
  if (receive.sent) return receive.sent->time;
  if (receive.is_skipped) return 0;
  return std::nullopt;
}

std::optional<Nanoseconds> MessagePairing::lane_filled_at(MilestoneId post) const {
  const Receive& receive = receives_.at(post);
  if (!receive.is_skipped) return 0;
  const Lane& lane = lanes_.at(receive.channel.first);
  return lane.sent > lane.received ? std::optional{lane.filled_at} : std::nullopt;
}

bool MessagePairing::realign(MilestoneId post) {
  const LaneId& lane = receives_.at(post).channel.first;
  if (!lanes_.contains(lane)) return false;
  auto oldest = sends_.end();
  for (auto sent = sends_.lower_bound({lane, 0}); sent != sends_.end() && sent->first.first == lane; ++sent) {
    if (oldest == sends_.end() || sent->second.id < oldest->second.id) oldest = sent;
  }
  if (oldest == sends_.end()) return false;
  drop(oldest->second);
  sends_.erase(oldest);
  return true;
}

void MessagePairing::complete(const End& end) {
  const MilestoneId post = end.milestone.start;
  const Receive receive = receives_.extract(post).mapped();
  if (!receive.sent && !receive.is_skipped) {
    auto unserved = posts_.lower_bound(receive.channel);
    while (unserved->second != post) ++unserved;
    posts_.erase(unserved);
  }
  const auto lane = lanes_.find(receive.channel.first);
  if (lane != lanes_.end()) lane->second.has_been_empty |= ++lane->second.received >= lane->second.sent;
  // Unequal sizes show that a cut has upset the order.
  if (receive.sent && selection_.has_time(receive.sent->time) && selection_.has_time(end.milestone.time) &&
      (receive.sent->bytes == receive.bytes || !selection_.cuts_time())) {
    if (lane != lanes_.end()) lane->second.has_kept_message = true;
    if (receive.posted_at < selection_.from) verdicts_.carried.insert(post);
    return;
  }
  if (receive.sent) drop(*receive.sent);
  if (end.milestone.time >= selection_.from && receive.posted_at <= selection_.to)
    verdicts_.dropped.insert(post);
}

void MessagePairing::finish() {
  for (const auto& [channel, sent] : sends_) drop(sent);
  for (const auto& [id, lane] : lanes_)
    verdicts_.unconfirmed_lanes += lane.has_kept_message && !lane.has_been_empty ? 1 : 0;
}

CollectivePairing::CollectivePairing(const Outline& outline, const Selection& selection, Verdicts& verdicts)
    : outline_{outline},
      selection_{selection},
      verdicts_{verdicts},
      ends_early_{std::ranges::any_of(outline.passages, &Outline::Passage::ends_early)} {
  for (const auto& [comm, series] : outline.series) {
    std::uint64_t jumped_over = 0;
    for (const auto& [rank, count] : series.before) {
      joined_[{comm, rank}] = count;
      jumped_over += count;
    }
    if (series.members > 1) verdicts_.premature += series.members * series.first_whole - jumped_over;
  }
}

bool CollectivePairing::join(const End& end) {
  const Milestone& join = end.milestone;
  const Outline::Series& series = outline_.series.at(join.comm);
  const std::uint64_t number = joined_[{join.comm, end.rank}]++;
  const MeetingId id{join.comm, number};
  const bool is_selected = selection_.has_time(join.time);
  if (number < series.first_whole && join.time < selection_.from) --verdicts_.premature;
  // Some member's passage ends before this collective. One that needs only the root may still get past it.
  const bool is_unfinished = ends_early_ && number >= std::max(series.first_whole, series.end_whole);
  const bool has_root = join.peer != kNone && number < series.end_of(join.peer);
  const bool meets_root =
      is_unfinished && has_root && join.need != Need::All && (join.is_root || join.need == Need::Root);
  if (number < series.first_whole || (number >= series.end_whole && !meets_root)) {
    const bool waits = join.need == Need::All || (join.need == Need::Root && join.peer != kNone);
    members_[end.id] = {id, Need::Nobody, join.is_partial, is_unfinished && waits};
    verdicts_.jumped_too_far |= is_selected && number < series.first_whole;
    if (is_selected && !join.is_partial) verdicts_.dropped.insert(end.id);
    return false;
  }
  members_[end.id] = {id, join.need, join.is_partial};
  Meeting& meeting = meetings_.try_emplace(id, Meeting{series.members, series.members}).first->second;
  meeting.latest = std::max(meeting.latest, join.time);
  if (join.is_root) meeting.root_joined = join.time;
  // A blocking call that is open at the start of the selection is entered there.
  meeting.is_cut |= !is_selected && !join.is_implied;
  if (is_selected && !join.is_partial) meeting.selected.push_back(end.id);
  return --meeting.to_join == 0 || join.is_root;
}

std::optional<Nanoseconds> CollectivePairing::joined_at(MilestoneId join) const {
  const Member& member = members_.at(join);
  if (member.waits_beyond) return kBeyond;
  const auto found = meetings_.find(member.meeting);
  if (member.need == Need::Nobody || found == meetings_.end()) return 0;
  const Meeting& meeting = found->second;
  if (member.need == Need::Root && meeting.root_joined) return meeting.root_joined;
  if (meeting.to_join == 0) return meeting.latest;
  return std::nullopt;
}

void CollectivePairing::leave(const End& end) {
  const MilestoneId join = end.milestone.start;
  const Member member = members_.extract(join).mapped();
  const bool is_selected = selection_.has_time(end.milestone.time);
  const auto found = meetings_.find(member.meeting);
  if (found == meetings_.end()) {
    if (is_selected && !member.is_partial) verdicts_.dropped.insert(join);
    return;
  }
  Meeting& meeting = found->second;
  meeting.is_cut |= !is_selected;
  if (is_selected && !member.is_partial) meeting.selected.push_back(join);
  if (--meeting.to_leave > 0) return;
  if (meeting.is_cut) verdicts_.dropped.insert(meeting.selected.begin(), meeting.selected.end());
  meetings_.erase(found);
}

void CollectivePairing::finish() {
  for (const auto& [id, meeting] : meetings_)
    verdicts_.dropped.insert(meeting.selected.begin(), meeting.selected.end());
}

}  // namespace tracefold
