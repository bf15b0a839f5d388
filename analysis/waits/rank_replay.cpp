#include "analysis/waits/rank_replay.hpp"

namespace tracefold::waits {
namespace {

constexpr auto kLaterQuery = [](const Query& left, const Query& right) { return left.until > right.until; };

/// Those that are given up first come first. A send loses at most a late receiver that a wrong clock hides,
/// and a collective with a root may well have been left before all had come.
std::int64_t reluctance_for(const Part& part) {
  if (part.role == Part::Role::Send) return 0;
  const bool is_rooted = part.shape == Shape::FromRoot || part.shape == Shape::ToRoot;
  const bool may_leave_early = part.is_loose || part.comm == Cast::kEverybody || !part.takes ||
                               (is_rooted && part.is_root == (part.shape == Shape::FromRoot));
  if (part.role == Part::Role::Join && may_leave_early) return 1;
  return 2;
}

}  // namespace

RankReplay::RankReplay(Cast& cast, std::uint32_t rank, PostOffice& post, Scratch& scratch)
    : rank_{rank}, first_location_{cast.first_location_of(rank)}, post_{post} {
  judges_.reserve(cast.first_location_of(rank + 1) - first_location_);
  for (std::uint32_t location = first_location_; location < cast.first_location_of(rank + 1); ++location)
    judges_.emplace_back(cast, location, scratch);
  if (judges_.size() > 1) workload_.emplace(cast, rank);
}

void RankReplay::run(Readers& readers) {
  while (true) {
    if (call_ == script_.calls.size()) {
      readers.read(rank_, script_);
      call_ = part_ = share_ = sync_ = 0;
      if (script_.calls.empty()) return pass(kAfterAll);
    }
    const Call& call = script_.calls[call_];
    const std::span parts{script_.parts.data() + part_, call.parts};
    Judge& judge = judge_of(call.location);
    const std::span shares{script_.shares.data() + share_, call.shares};
    if (call.only_starts) {
      judge.enter(call, clock_);
      for (const Part& part : parts) start(part, call);
      pass(call.leave);
      judge.leave_at_once(call, shares, clock_);
      advance_past(call);
      continue;
    }
    if (!std::exchange(is_in_call_, true)) {
      if (call.is_entered) judge.enter(call, clock_);
      if (call.is_entered && workload_) {
        board_.enter(syncs_of(call), judge.entry());
        workload_->enter(call);
      }
      for (const Part& part : parts) {
        if (part.starts) start(part, call);
      }
      if (call.is_left) await_answers(call, parts);
      is_stopped_ = missing_ > 0;
      if (is_stopped_) return;
    }
    if (call.is_left) leave(call, shares);
    is_in_call_ = false;
    advance_past(call);
  }
}

void RankReplay::leave(const Call& call, std::span<const Share> shares) {
  Judge& judge = judge_of(call.location);
  const Instant for_team = judge.for_team();
  const std::optional complaint =
      call.kind == CallKind::Threads
          ? judge.leave_among_threads(call, board_.leave(syncs_of(call)), shares, clock_)
          : judge.leave(call, ended_, shares, clock_);
  if (complaint) post_.send(*complaint);
  if (workload_) workload_->leave(call, shares, syncs_of(call), judge.for_team() - for_team);
}

void RankReplay::advance_past(const Call& call) {
  ++call_;
  part_ += call.parts;
  share_ += call.shares;
  sync_ += call.syncs;
}

void RankReplay::pass(Instant time) {
  horizon_ = time;
  if (!queries_.empty() && queries_.front().until <= horizon_) answer_queries();
}

[[gnu::flatten]] void RankReplay::start(const Part& part, const Call& call) {
  if (part.slot >= slots_.size()) slots_.resize(part.slot + 1);
  const Judge& judge = judge_of(call.location);
  Slot& slot = slots_[part.slot];
  slot.part = part;
  slot.serial = ++serial_;
  slot.is_answered = part.role == Part::Role::Nothing;
  slot.is_awaited = false;
  slot.own = {judge.entry(), call.enter, part.away_from, part.away_until, call.spot};
  if (part.is_belated) slot.own.entry = {};
  slot.other.entry.location = kNone;
  slot.useful_before = judge.useful_so_far();
  const Ticket ticket = ticket_of(slot);
  if (part.role == Part::Role::Send) {
    post_.send(Message{part.peer, part.comm, part.tag, ticket, slot.own});
  } else if (part.role == Part::Role::Join) {
    const std::uint64_t series = joined_key(part.comm, static_cast<std::uint32_t>(part.tag));
    slot.number = collectives_.find_or_add(series, [&part] { return std::uint64_t(part.tag); }) += 2;
    post_.send(Arrival{part.peer, part.comm, slot.number, ticket, slot.own.entry,
                       part.is_loose ? kBeforeAll : clock_.corrected(call.leave), part.shape, part.is_root,
                       part.gives, part.takes});
  } else if (part.role != Part::Role::Nothing) {
    start_receive(slot, ticket);
  }
}

void RankReplay::start_receive(Slot& slot, const Ticket& ticket) {
  Mailbox::Channel& channel = mailbox_.channel(slot.part.peer, slot.part.comm, slot.part.tag);
  const Mailbox::Item* const send = mailbox_.first(channel, true);
  if (send == nullptr) {
    mailbox_.add(channel, false, ticket);
    return;
  }
  slot.other = send->offer;
  slot.is_answered = true;
  if (slot.part.role == Part::Role::Probe) return;
  const Reply reply{send->ticket, slot.own};
  mailbox_.remove_first(channel);
  post_.send(reply);
}

void RankReplay::await_answers(const Call& call, std::span<const Part> parts) {
  pass(call.leave);
  ended_.clear();
  for (const Part& part : parts) {
    if (!part.ends) continue;
    Slot& slot = slots_[part.slot];
    if (part.role == Part::Role::Nothing) slot.is_answered = true;
    if (part.role == Part::Role::Nothing || slot.part.role == Part::Role::Nothing) continue;
    if (part.role == Part::Role::Receive) slot.part.bytes = part.bytes;
    ended_.push_back(&slot);
    if (slot.is_answered) continue;
    slot.is_awaited = true;
    ++missing_;
    if (part.role == Part::Role::Send) post_.send(Query{slot.part.peer, call.leave, ticket_of(slot)});
  }
}

[[gnu::noinline]] void RankReplay::answer_queries() {
  while (!queries_.empty() && queries_.front().until <= horizon_) {
    const Reply none{queries_.front().ticket};
    std::ranges::pop_heap(queries_, kLaterQuery);
    queries_.pop_back();
    post_.send(none);
  }
}

Slot* RankReplay::open_slot(const Ticket& ticket) {
  Slot& slot = slots_[ticket.slot];
  return slot.serial == ticket.serial && !slot.is_answered ? &slot : nullptr;
}

void RankReplay::settle(Slot& slot) {
  slot.is_answered = true;
  if (slot.is_awaited && --missing_ == 0 && std::exchange(is_stopped_, false)) post_.wake(rank_);
}

void RankReplay::take(const Message& message) {
  Mailbox::Channel& channel = mailbox_.channel(message.ticket.rank, message.comm, message.tag);
  while (const Mailbox::Item* const receive = mailbox_.first(channel, false)) {
    Slot* const slot = open_slot(receive->ticket);
    mailbox_.remove_first(channel);
    if (slot == nullptr) continue;
    slot->other = message.offer;
    settle(*slot);
    if (slot->part.role == Part::Role::Receive) return post_.send(Reply{message.ticket, slot->own});
  }
  mailbox_.add(channel, true, message.ticket).offer = message.offer;
}

void RankReplay::take(const Reply& reply) {
  Slot* const slot = open_slot(reply.ticket);
  if (slot == nullptr) return;
  slot->other = reply.offer;
  settle(*slot);
}

void RankReplay::take(const Query& query) {
  if (query.until <= horizon_) return post_.send(Reply{query.ticket});
  queries_.push_back(query);
  std::ranges::push_heap(queries_, kLaterQuery);
}

void RankReplay::take(const Verdict& verdict) {
  Slot* const slot = open_slot(verdict.ticket);
  if (slot == nullptr) return;
  slot->verdict = verdict;
  settle(*slot);
}

void RankReplay::take(const Complaint& complaint) { judge_of(complaint.location).hear(complaint); }

Crew::Proposal RankReplay::proposal() const {
  Crew::Proposal least = Crew::kNothingLeft;
  if (!is_stopped_) return least;
  for (const Slot* slot : ended_) {
    if (!slot->is_answered) least = std::min(least, {reluctance_for(slot->part), horizon_, rank_});
  }
  return least;
}

void RankReplay::give_up() {
  const std::int64_t reluctance = std::get<0>(proposal());
  for (const Slot* each : ended_) {
    Slot& slot = slots_[each->part.slot];
    const Part& part = slot.part;
    if (slot.is_answered || reluctance_for(part) != reluctance) continue;
    if (part.role == Part::Role::Join) {
      post_.send(Plea{part.peer, part.comm, slot.number, ticket_of(slot)});
      continue;
    }
    settle(slot);
    if (part.role == Part::Role::Receive) ++judges_.front().figures().unmatched_ends;
    Mailbox::Channel& channel = mailbox_.channel(part.peer, part.comm, part.tag);
    for (const Mailbox::Item* first = mailbox_.first(channel, false);
         first != nullptr && open_slot(first->ticket) == nullptr; first = mailbox_.first(channel, false))
      mailbox_.remove_first(channel);
  }
}

void RankReplay::finish(std::vector<ReplayedThread>& threads) {
  if (!judges_.empty()) judges_.front().figures().unmatched_ends += mailbox_.waiting_sends();
  for (Judge& judge : judges_) {
    ReplayedThread& thread = threads.emplace_back();
    thread.log = judge.finish(thread.result);
    if (workload_ && &judge == &judges_.front()) workload_->finish(thread.result);
  }
}

}  // namespace tracefold::waits
