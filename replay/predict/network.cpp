#include "replay/predict/network.hpp"

#include <algorithm>

namespace tracefold::predict {

using Packet = Happening::Kind;

std::uint32_t Network::find_message(std::uint32_t from, std::uint32_t to, const Step& step, Claim claim) {
  const std::pair key{std::uint64_t{step.comm} << 32U | from,
                      std::uint64_t{static_cast<std::uint32_t>(step.tag)}};
  Channel& channel = ports_[to].channels.find_or_add(key, [] { return Channel{}; });
  std::uint32_t& first = claim == Claim::Send ? channel.first_unsent : channel.first_unposted;
  if (first == kNone) {
    const std::uint32_t added = messages_.add({.from = from, .to = to});
    if (channel.last != kNone) messages_[channel.last].next = added;
    channel.last = added;
    if (channel.first_unsent == kNone) channel.first_unsent = added;
    if (channel.first_unposted == kNone) channel.first_unposted = added;
  }
  const std::uint32_t found = first;
  if (claim != Claim::Look) first = messages_[found].next;
  if (channel.first_unsent == kNone && channel.first_unposted == kNone) ports_[to].channels.erase(key);
  return found;
}

double Network::depart(std::uint32_t rank, double time, double gap) {
  const double start = std::max(time, ports_[rank].link_free);
  ports_[rank].link_free = start + gap;
  return start;
}

/// When data that would be in by `arrival` is in, if that of other senders came meanwhile. Each sender's own
/// messages are spaced already.
double Network::admit(const Message& message, double arrival) {
  Inflow& inflow = ports_[message.to].inflow;
  if (message.costs.wire == 0 || arrival <= inflow.begin) return arrival;
  const double begin = arrival - message.costs.wire;
  if (begin >= inflow.end) {
    inflow = {begin, arrival, message.from};
    return arrival;
  }
  if (inflow.from != message.from) {
    arrival += inflow.end - std::max(begin, inflow.begin);
    inflow.from = kNone;
  }
  inflow.begin = std::min(begin, inflow.begin);
  inflow.end = std::max(arrival, inflow.end);
  return arrival;
}

TicketId Network::send(std::uint32_t rank, const Step& step, double& clock) {
  const std::uint32_t id = find_message(rank, step.peer, step, Claim::Send);
  const TicketId ticket = agenda_.tickets.add({.message = id});
  Message& message = messages_[id];
  const auto bytes = static_cast<double>(step.bytes);
  message.link = &machine_.link_between(rank, step.peer);
  message.bytes = step.bytes;
  message.send = ticket;
  message.is_synchronous = step.mode == SendMode::Synchronous;
  const bool is_to_itself = step.peer == rank;
  const double copy = is_to_itself ? machine_.copy.at(bytes) : 0;
  const MessageCosts& costs = message.costs =
      is_to_itself ? MessageCosts{.time = copy, .send = copy} : message.link->costs(bytes);

  if (costs.protocol == Protocol::Rendezvous) {
    const MessageCosts request = message.link->request_costs(costs);
    deliver({clock + request.time - request.receive, id, Packet::Request});
    clock += request.send + (message.link->sends_in_background() ? costs.send : 0);
    ++ports_[rank].open_handshakes;
  } else {
    const double start = is_to_itself ? clock : depart(rank, clock, costs.gap);
    deliver({start + costs.time - costs.receive, id, Packet::Arrival});
    clock += costs.send;
    if (costs.protocol == Protocol::Eager && !message.is_synchronous) end_send(message, start + costs.send);
  }
  if (step.mode == SendMode::Buffered) end_send(message, clock);
  return ticket;
}

TicketId Network::receive(std::uint32_t rank, const Step& step, double clock) {
  const std::uint32_t id = find_message(step.peer, rank, step, Claim::Receive);
  const TicketId ticket = agenda_.tickets.add({.cost = step.time});
  messages_[id].receive = ticket;
  messages_[id].posted = clock;
  match(id);
  return ticket;
}

TicketId Network::probe(std::uint32_t rank, const Step& step) {
  Message& message = messages_[find_message(step.peer, rank, step, Claim::Look)];
  // A second thread that probes for the same goes on, and waits in its receive.
  if (message.probe != kNone) return agenda_.tickets.add({.done = 0});
  const TicketId ticket = agenda_.tickets.add({.done = message.seen});
  if (message.seen == kNever) message.probe = ticket;
  return ticket;
}

double Network::access(std::uint32_t rank, const Step& step, double& clock) {
  const auto bytes = static_cast<double>(step.bytes);
  if (step.peer == rank) return clock += machine_.copy.at(bytes);
  const Link& link = machine_.link_between(rank, step.peer);
  const MessageCosts costs = link.costs(bytes);
  const double start = depart(rank, clock, costs.gap);
  // Where a receiver would fetch the data itself, the origin has to move it.
  clock += costs.protocol == Protocol::Rendezvous ? std::max(costs.send, costs.receive) : costs.send;
  return start + costs.transfer() + link.latency();
}

void Network::deliver(const Happening& packet) {
  const Message& message = messages_[packet.subject];
  const bool is_answer = packet.kind == Packet::Answer;
  Port& port = ports_[is_answer ? message.from : message.to];
  const bool needs_no_call =
      is_answer ? message.link->sends_in_background() : message.link->receives_in_background();
  if (needs_no_call || port.is_in_background) return agenda_.add(packet);
  port.inbox.push(packet);
  if (port.listener != kNone) agenda_.wake(port.listener, packet.time);
}

void Network::work_on_next(std::uint32_t rank, double& clock) {
  const Happening packet = ports_[rank].inbox.top();
  ports_[rank].inbox.pop();
  clock = std::max(clock, packet.time);
  work_on(packet, clock, false);
}

void Network::work_in_background(const Happening& packet) {
  double clock = packet.time;
  work_on(packet, clock, true);
}

void Network::move_to_background(std::uint32_t rank) {
  Port& port = ports_[rank];
  port.is_in_background = true;
  for (; !port.inbox.empty(); port.inbox.pop()) agenda_.add(port.inbox.top());
}

void Network::work_on(const Happening& packet, double& clock, bool in_background) {
  Message& message = messages_[packet.subject];
  const MessageCosts& costs = message.costs;
  if (packet.kind == Packet::Answer) {
    const double start = depart(message.from, clock, costs.gap);
    --ports_[message.from].open_handshakes;
    deliver({start + costs.transfer() - costs.receive, packet.subject, Packet::Data});
    if (message.link->sends_in_background()) return;
    clock += costs.send;
    return end_send(message, start + std::max(costs.send, std::min(costs.gap, costs.transfer())));
  }
  if (packet.kind != Packet::Request && !std::exchange(message.is_admitted, true)) {
    if (const double arrival = admit(message, packet.time); arrival > clock)
      return deliver({arrival, packet.subject, packet.kind});
  }
  if (packet.kind == Packet::Request) {
    clock += message.link->request_costs(costs).receive;
  } else {
    // No background copies data into the program's buffer: that is left to the call that waits for it.
    (in_background ? message.left_to_receiver : clock) += costs.receive;
  }
  const double taken = clock + message.left_to_receiver;
  if (packet.kind == Packet::Data) {
    end_send(message, taken + costs.handshake);
    agenda_.complete(message.receive, clock, message.left_to_receiver);
    return messages_.give_back(packet.subject);
  }
  message.seen = clock;
  if (message.probe != kNone) agenda_.complete(std::exchange(message.probe, kNone), clock);
  if (costs.protocol == Protocol::Acknowledged && !message.is_synchronous)
    end_send(message, taken + message.link->latency());
  match(packet.subject);
}

/// Does nothing unless the receive is posted and the message is seen.
void Network::match(std::uint32_t id) {
  Message& message = messages_[id];
  const double matched = std::max(message.posted, message.seen);
  if (matched == kNever) return;
  if (message.costs.protocol == Protocol::Rendezvous)
    return deliver({matched + message.costs.handshake, id, Packet::Answer});
  end_send(message,
           matched + message.left_to_receiver + (message.from == message.to ? 0 : message.link->latency()));
  agenda_.complete(message.receive, message.seen, message.left_to_receiver);
  messages_.give_back(id);
}

/// Unless it has ended.
void Network::end_send(Message& message, double time) {
  if (message.send != kNone) agenda_.complete(std::exchange(message.send, kNone), time);
}

Network::OpenSend Network::open_send(std::uint32_t message) {
  return {messages_[message].to, messages_[message].bytes, messages_[message].is_synchronous};
}

void Network::buffer(std::uint32_t message, double time) { end_send(messages_[message], time); }

}  // namespace tracefold::predict
