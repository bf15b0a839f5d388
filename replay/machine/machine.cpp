#include "replay/machine/machine.hpp"

#include <algorithm>

namespace tracefold::predict {

double Curve::at(double bytes) const {
  if (points.empty()) return 0;
  const auto above = points.upper_bound(static_cast<std::int64_t>(std::min(bytes, 0x1p62)));
  if (above == points.begin()) return above->second;
  const auto [size, time] = *std::prev(above);
  const auto low = static_cast<double>(size);
  if (above == points.end()) return size == 0 ? time : time * bytes / low;
  return time + (above->second - time) * (bytes - low) / (static_cast<double>(above->first) - low);
}

Protocol Link::protocol_of(double bytes) const {
  if (bytes > static_cast<double>(eager_limit)) return Protocol::Rendezvous;
  return bytes > static_cast<double>(acknowledged_above) ? Protocol::Acknowledged : Protocol::Eager;
}

MessageCosts Link::costs(double bytes) const {
  const Range& first = ranges.front();
  const Range* range = &first;
  while (range != &ranges.back() && static_cast<double>(range[1].from) <= bytes) ++range;
  MessageCosts costs{.protocol = protocol_of(bytes)};
  const bool shakes_hands = costs.protocol == Protocol::Rendezvous;

  double fixed = range->time.fixed + (shakes_hands ? 3 : 1) * added_latency;
  double overhead_share = 1;
  if (added_latency < 0) {
    // A lower latency comes out of the flight, and once that is gone, out of the overheads.
    fixed = std::max(fixed, range->time.fixed * latency() / first.time.fixed);
    const double overheads = std::min(first.time.fixed, first.send.fixed + first.receive.fixed);
    if (latency() < overheads) overhead_share = latency() / overheads;
  }
  costs.time = fixed + range->time.per_byte * bytes;
  if (shakes_hands) costs.handshake = std::min(latency(), costs.time / 3);

  const auto part = [&](const Linear& line) { return overhead_share * line.fixed + line.per_byte * bytes; };
  costs.send = std::min(part(range->send), costs.transfer());
  costs.receive = std::min(part(range->receive), costs.transfer());
  costs.wire = std::min(range->gap.per_byte * bytes, costs.time);
  costs.gap = overhead_share * range->gap.fixed + costs.wire;
  if (shakes_hands && sends_in_background())
    costs.send = std::min(costs.send, (1 - sender_overlap) * costs.time);
  if (shakes_hands && receives_in_background())
    costs.receive = std::min(costs.receive, (1 - receiver_overlap) * costs.time);
  return costs;
}

MessageCosts Link::request_costs(const MessageCosts& rendezvous) const {
  const MessageCosts empty = costs(0);
  const double time = rendezvous.handshake;
  return {.time = time, .send = std::min(empty.send, time), .receive = std::min(empty.receive, time)};
}

double Link::exchange_time(double bytes) const {
  const MessageCosts message = costs(bytes);
  const double both_ways = std::max(message.transfer(), message.send + message.receive);
  if (message.protocol == Protocol::Eager) return both_ways;
  if (message.protocol == Protocol::Acknowledged) return both_ways + latency();
  const MessageCosts request = request_costs(message);
  const double busy = request.send + request.receive;
  if (!sends_in_background()) return std::max(request.time, busy) + message.handshake + both_ways;
  // The receiver fetches the data, and then says so.
  return std::max(request.time, busy + message.send) + message.time;
}

/// A slower wire adds its time to every byte. A faster one is of use only if all else keeps up with it.
void Link::set_bandwidth(double bandwidth) {
  const double before = ranges.back().time.per_byte;
  const double after = 1 / bandwidth;
  for (Range& range : ranges) {
    if (after >= before) {
      range.time.per_byte += after - before;
      range.gap.per_byte += after - before;
      continue;
    }
    for (Linear* line : {&range.time, &range.send, &range.receive, &range.gap})
      line->per_byte *= after / before;
  }
}

}  // namespace tracefold::predict
