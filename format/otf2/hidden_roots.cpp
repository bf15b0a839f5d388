#include "format/otf2/hidden_roots.hpp"

#include <algorithm>

#include "format/otf2/references.hpp"

namespace tracefold::otf2 {
namespace {

/// Lists the streaks of collectives in which one location was the root.
class RootFinder final : public EventSink {
 public:
  RootFinder(const Definitions& definitions, std::uint32_t rank, ByteWriter& out)
      : definitions_{definitions}, rank_{rank}, out_{out} {}

  void consume(std::span<const Event> events) override {
    for (const Event& event : events) {
      if (event.kind != EventKind::Collective && event.kind != EventKind::CollectiveStart) continue;
      const auto call = event.as<op::Collective>();
      if (call.root == op::kAnyPeer) continue;
      const std::uint64_t ordinal = rooted_calls_[call.comm]++;
      if (call.root != op::kRootPeer) continue;
      Streak& streak = streaks_[call.comm];
      if (streak.first + streak.count != ordinal) {
        write(call.comm, streak);
        streak = {ordinal, 0};
      }
      ++streak.count;
    }
  }

  void finish() {
    for (const auto& [comm, streak] : streaks_) write(comm, streak);
  }

 private:
  struct Streak {
    std::uint64_t first = 0, count = 0;
  };

  void write(std::int64_t comm, Streak streak) {
    if (streak.count == 0) return;
    out_.signed_number(comm);
    out_.number(streak.first + streak.count - 1);
    out_.number(streak.first);
    out_.signed_number(joined_rank(definitions_.communicators.at(u64(comm)), rank_, op::kRootPeer));
  }

  const Definitions& definitions_;
  std::uint32_t rank_;
  ByteWriter& out_;
  std::map<std::int64_t, std::uint64_t> rooted_calls_;
  std::map<std::int64_t, Streak> streaks_;
};

}  // namespace

bool HiddenRoots::may_occur(const Definitions& definitions) {
  return !definitions.origin && std::ranges::any_of(definitions.communicators, &Communicator::is_inter);
}

HiddenRoots::HiddenRoots(Team& team, const Definitions& definitions, const EventFeed& feed) {
  if (!may_occur(definitions)) return;
  ByteWriter found;
  // Whatever fails here fails again, and is reported, when the events are written.
  FirstFailure failure;
  for (const std::uint32_t location : locations_of(team, definitions)) {
    RootFinder finder{definitions, definitions.locations[location].rank, found};
    failure.attempt([&] {
      feed(location, finder);
      finder.finish();
    });
  }
  ByteWriter all;
  for (const Bytes& part : gather(team, found.bytes())) all.raw(part);
  const Bytes message = broadcast(team, all.take());
  for (ByteReader in{message}; !in.at_end();) {
    const std::int64_t comm = in.signed_number();
    const std::uint64_t last = in.number();
    roots_[{comm, last}] = {in.number(), in.signed_number()};
  }
}

std::int64_t HiddenRoots::find(std::int64_t comm, std::uint64_t ordinal) const {
  const auto found = roots_.lower_bound({comm, ordinal});
  const bool covers = found != roots_.end() && found->first.first == comm && found->second.first <= ordinal;
  return covers ? found->second.root : op::kNullPeer;
}

}  // namespace tracefold::otf2
