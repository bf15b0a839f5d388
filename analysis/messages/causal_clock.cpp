#include "analysis/messages/causal_clock.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace tracefold {

/// Each location goes on until it meets a receive whose send is not yet corrected, and then waits for that.
CausalClock::CausalClock(const Messages& messages) : jumps_(messages.ends.size()) {
  std::vector<std::size_t> next(messages.ends.size());
  std::vector<std::uint32_t> ready(messages.ends.size());
  std::iota(ready.begin(), ready.end(), 0);
  std::map<std::pair<std::uint32_t, std::size_t>, std::uint32_t> waiting_for;
  while (!ready.empty()) {
    const std::uint32_t location = ready.back();
    ready.pop_back();
    for (std::size_t& position = next[location]; position < messages.ends[location].size(); ++position) {
      const MessageEnd& end = messages.ends[location][position];
      if (const auto waiter = waiting_for.extract({location, position})) ready.push_back(waiter.mapped());
      if (end.send.location == kNone) continue;
      if (next[end.send.location] <= end.send.position) {
        waiting_for[{end.send.location, end.send.position}] = location;
        break;
      }
      const MessageEnd& send = messages.ends[end.send.location][end.send.position];
      const Nanoseconds sent = corrected(end.send.location, send.event, send.time);
      if (sent > corrected(location, end.event, end.time))
        jumps_[location].push_back({end.event, end.time, sent - end.time});
    }
  }
  if (!waiting_for.empty())
    throw Error{
        "its messages cannot be put in order: some are received before they are sent, whatever the clocks "
        "say"};
}

Nanoseconds CausalClock::corrected(std::uint32_t location, std::uint64_t event, Nanoseconds time) const {
  const std::vector<Jump>& jumps = jumps_[location];
  const auto after = std::ranges::upper_bound(jumps, event, {}, &Jump::event);
  if (after == jumps.begin()) return time;
  const Jump& jump = *std::prev(after);
  return time + faded_shift(jump.shift, time - jump.time);
}

}  // namespace tracefold
