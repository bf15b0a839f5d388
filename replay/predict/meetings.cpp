#include "replay/predict/meetings.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace tracefold::predict {

Meetings::Meetings(const Definitions& definitions, const Machine& machine, Agenda& agenda)
    : definitions_{definitions},
      machine_{machine},
      as_measured_{machine},
      agenda_{agenda},
      groups_(definitions.communicators.size()) {
  as_measured_.network.added_latency = std::min(0.0, machine.network.added_latency);
}

const Meetings::Group& Meetings::group_of(CommId comm) {
  Group& group = groups_[comm];
  if (group.ranks > 0) return group;
  const Communicator& defined = definitions_.communicators[comm];
  group.nodes = group.ranks = defined.members.size() + defined.other_members.size();
  if (!machine_.within_node) return group;
  std::set<std::uint32_t> nodes;
  for (const RankList* list : {&defined.members, &defined.other_members}) {
    for (const int rank : list->to_vector())
      nodes.insert(static_cast<std::uint32_t>(rank) / machine_.ranks_per_node);
  }
  group.nodes = std::ssize(nodes);
  return group;
}

const Meetings::Price& Meetings::price_of(const Step& step) {
  const Group& group = group_of(step.comm);
  const CollectiveShape shape{step.pattern, group.ranks, group.nodes, step.peer,
                              static_cast<double>(step.bytes)};
  Price& price = prices_[static_cast<std::size_t>(step.pattern)];
  if (price.shape != shape) {
    price = {shape, collective_time(machine_, shape), collective_time(as_measured_, shape),
             link_of(machine_, shape).costs(shape.block)};
  }
  return price;
}

TicketId Meetings::join(std::uint32_t rank, const Step& step, double clock) {
  const std::uint64_t series = std::uint64_t{step.comm} << 32U | static_cast<std::uint32_t>(step.tag);
  const std::pair key{series, joined_.find_or_add({series, rank}, [] { return std::uint64_t{0}; })++};
  const std::uint32_t id = open_.find_or_add(key, [&] { return meetings_.add({group_of(step.comm).ranks}); });
  Meeting& meeting = meetings_[id];
  const Price& price = price_of(step);
  const Link& link = link_of(machine_, price.shape);
  const bool is_large = price.message.protocol == Protocol::Rendezvous;
  const auto children =
      static_cast<double>(std::bit_width(static_cast<std::uint64_t>(price.shape.ranks - 1)));
  const double on_roots_link = (has_block_for_each(step.pattern) ? step.peer : 1) * price.message.wire;
  const bool waits_for_all = step.role == Role::Equal || step.role == Role::Sink;
  const bool is_loose =
      step.role != Role::Equal || step.pattern == Pattern::Scan || step.pattern >= Pattern::Allgather;

  Guest guest{agenda_.tickets.add({.meeting = id}), clock, price.time, 0, is_loose, step.time > 0};
  if (step.request != op::kNoRequest)
    guest.busy = std::min(price.time, price.without_latency * (1 - link.receiver_overlap));
  if (guest.is_set_up) meeting.shortest_set_up = std::min<double>(meeting.shortest_set_up, step.time);
  const TicketId ticket = guest.ticket;
  if (step.role == Role::Bystander || (step.bytes == 0 && step.role != Role::Equal)) {
    agenda_.complete(ticket, clock);
  } else if (!is_large && !waits_for_all && step.role != Role::FromRoot) {
    const double giving = std::max(children * std::max(price.message.send, price.message.gap), on_roots_link);
    agenda_.complete(ticket, clock,
                     step.role == Role::Source ? std::min(price.time, giving) : price.message.send);
  } else {
    if (!is_large && step.role != Role::Equal) {
      // Its small messages have come without it, and it only has to take them.
      const double taking = step.role == Role::Sink
                                ? std::max(children * price.message.receive, on_roots_link)
                                : price.message.receive;
      guest.busy = std::min(price.time, taking);
      guest.entered = 0;
    }
    (waits_for_all || step.role == Role::Source ? meeting.for_all : meeting.for_root).push_back(guest);
  }

  if (is_large || step.role != Role::Sink) meeting.latest = std::max(meeting.latest, clock);
  if (step.role == Role::Source || step.role == Role::Sink) {
    meeting.root_entered = clock;
    meeting.roots_time = price.time;
  }
  const bool is_full = --meeting.absent == 0;
  if (is_full || meeting.root_entered != kNever) {
    for (const Guest& each : meeting.for_root)
      let_go(each, std::min(meeting.root_entered, is_full ? std::max(meeting.latest, clock) : kNever),
             meeting);
    meeting.for_root.clear();
  }
  if (is_full) {
    for (const Guest& each : std::exchange(meeting.for_all, {})) let_go(each, meeting.latest, meeting);
    open_.erase(key);
    meetings_.give_back(id);
  }
  return ticket;
}

void Meetings::let_go(const Guest& guest, double ready, const Meeting& meeting) {
  double time = meeting.root_entered == kNever ? guest.time : meeting.roots_time;
  if (guest.is_set_up) time = std::max(time, meeting.shortest_set_up);
  const double busy = std::min(guest.busy, time);
  agenda_.complete(guest.ticket, std::max(ready, guest.entered) + time - busy, busy);
}

bool Meetings::excuse_absent(std::uint32_t id) {
  Meeting& meeting = meetings_[id];
  const auto is_excused = [&](const Guest& guest) {
    if (guest.may_go_early) let_go(guest, meeting.latest, meeting);
    return guest.may_go_early;
  };
  return std::erase_if(meeting.for_all, is_excused) + std::erase_if(meeting.for_root, is_excused) > 0;
}

}  // namespace tracefold::predict
