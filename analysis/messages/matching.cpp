#include "analysis/messages/matching.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "analysis/files/headroom.hpp"
#include "analysis/messages/peers.hpp"
#include "model/operations.hpp"
#include "model/support/progress.hpp"

namespace tracefold {
namespace {

/// MPI matches in order within one of these: communicator, sending and receiving world rank, and tag.
using Channel = std::array<std::int64_t, 4>;

struct Candidate {
  MessageEnd::Place place;
  std::uint32_t rank;
  std::int64_t request;
  std::pair<Nanoseconds, std::uint64_t> posted;
};

struct Survey {
  Peers peers;
  std::map<Channel, std::array<std::vector<Candidate>, 2>> sends_and_receives;
  /// By rank, for requests that may be completed by another thread.
  std::map<std::pair<std::uint32_t, std::int64_t>, std::pair<Nanoseconds, std::uint64_t>> open_receives;
  /// Likewise, each with its location and position. Some tools use a request's number again.
  std::map<std::pair<std::uint32_t, std::int64_t>, std::pair<std::uint32_t, std::size_t>> open_sends;
  std::set<std::pair<std::uint32_t, std::size_t>> cancelled_sends;
  /// Those whose start is in a thread that is read later.
  std::set<std::pair<std::uint32_t, std::int64_t>> cancelled_requests;
  std::uint64_t ends = 0;
};

class EndCollector final : public EventSink {
 public:
  EndCollector(const Definitions& definitions, std::uint32_t location, Survey& survey,
               std::vector<MessageEnd>& ends)
      : definitions_{definitions},
        location_{location},
        rank_{definitions.locations[location].rank},
        survey_{survey},
        ends_{ends} {}

  void consume(std::span<const Event> events) override {
    for (const Event& event : events) {
      if (event.kind == EventKind::Enter) call_start_ = event.time;
      if (is_operation(event.kind)) note(event);
      ++count_;
    }
  }

 private:
  void note(const Event& event) {
    const std::pair posted{call_start_, count_};
    switch (event.kind) {
      case EventKind::Send: return add(event, true, op::kNoRequest, posted);
      case EventKind::SendStart: return add(event, true, event.as<op::SendStart>().request, posted);
      case EventKind::Receive: return add(event, false, op::kNoRequest, posted);
      case EventKind::ReceiveStart:
        survey_.open_receives[{rank_, event.as<op::ReceiveStart>().request}] = posted;
        return;
      case EventKind::ReceiveDone: {
        const auto start = survey_.open_receives.extract({rank_, event.as<op::ReceiveDone>().request});
        return add(event, false, op::kNoRequest, start ? start.mapped() : posted);
      }
      case EventKind::SendDone:
      case EventKind::RequestFree:
        survey_.open_sends.erase({rank_, event.as<op::SendDone>().request});
        return;
      case EventKind::Cancelled: return cancel({rank_, event.as<op::Cancelled>().request});
      default: return;
    }
  }

  void cancel(std::pair<std::uint32_t, std::int64_t> request) {
    if (const auto send = survey_.open_sends.extract(request)) {
      survey_.cancelled_sends.insert(send.mapped());
    } else if (survey_.open_receives.erase(request) == 0) {
      survey_.cancelled_requests.insert(request);
    }
  }

  /// All kinds of message start with communicator, peer and tag.
  void add(const Event& event, bool sends, std::int64_t request,
           std::pair<Nanoseconds, std::uint64_t> posted) {
    const auto message = event.as<op::Send>();
    if (message.comm < 0 || message.peer < 0) return;
    if (std::has_single_bit(++survey_.ends))
      require_memory(2 * static_cast<double>(survey_.ends * (sizeof(Candidate) + sizeof(MessageEnd))),
                     "matching its messages");
    const std::int64_t peer = survey_.peers.at(rank_, message.comm, message.peer);
    const Channel channel{message.comm, sends ? rank_ : peer, sends ? peer : rank_, message.tag};
    survey_.sends_and_receives[channel][sends ? 0 : 1].push_back(
        {{location_, ends_.size()}, rank_, request, posted});
    if (event.kind == EventKind::SendStart) survey_.open_sends[{rank_, request}] = {location_, ends_.size()};
    ends_.push_back({count_, definitions_.processes[rank_].global_time(event.time), {}});
  }

  const Definitions& definitions_;
  std::uint32_t location_;
  std::uint32_t rank_;
  Survey& survey_;
  std::vector<MessageEnd>& ends_;
  Nanoseconds call_start_ = 0;
  std::uint64_t count_ = 0;
};

}  // namespace

Messages match_messages(EventSource& source) {
  const Definitions& definitions = source.definitions();
  Messages messages;
  Survey survey{Peers{source.definitions()}};
  Progress progress{"matching messages", definitions.event_count()};
  for (std::uint32_t location = 0; location < definitions.locations.size(); ++location) {
    EndCollector collector{definitions, location, survey, messages.ends.emplace_back()};
    ProgressSink counted{progress, collector};
    source.read(location, counted);
  }
  const auto end_of = [&](const Candidate& candidate) -> MessageEnd& {
    return messages.ends[candidate.place.location][candidate.place.position];
  };
  MessageCounts& counts = messages.counts;
  for (auto& [channel, both] : survey.sends_and_receives) {
    auto& [sends, receives] = both;
    std::erase_if(sends, [&](const Candidate& send) {
      return survey.cancelled_sends.contains({send.place.location, send.place.position}) ||
             survey.cancelled_requests.contains({send.rank, send.request});
    });
    for (std::vector<Candidate>& side : both) std::ranges::sort(side, {}, &Candidate::posted);
    const std::size_t pairs = std::min(sends.size(), receives.size());
    counts.matched += pairs;
    counts.unmatched_sends += sends.size() - pairs;
    counts.unmatched_receives += receives.size() - pairs;
    for (std::size_t i = 0; i < pairs; ++i) {
      MessageEnd& receive = end_of(receives[i]);
      receive.send = sends[i].place;
      if (receive.time >= end_of(sends[i]).time) continue;
      ++counts.clock_violations;
      counts.largest_violation = std::max(counts.largest_violation, end_of(sends[i]).time - receive.time);
    }
  }
  return messages;
}

}  // namespace tracefold
