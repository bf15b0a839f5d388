#include "format/otf2/hidden_roots.hpp"

#include <algorithm>

#include "format/otf2/references.hpp"

namespace tracefold::otf2 {
namespace {

/// Lists the collectives in which one location was the root.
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
      out_.signed_number(call.comm);
      out_.number(ordinal);
      out_.signed_number(joined_rank(definitions_.communicators.at(u64(call.comm)), rank_, call.root));
    }
  }

 private:
  const Definitions& definitions_;
  std::uint32_t rank_;
  ByteWriter& out_;
  std::map<std::int64_t, std::uint64_t> rooted_calls_;
};

}  // namespace

HiddenRoots::HiddenRoots(Team& team, const Definitions& definitions, const EventFeed& feed) {
  if (std::ranges::none_of(definitions.communicators, &Communicator::is_inter)) return;
  ByteWriter found;
  // Whatever fails here fails again, and is reported, when the events are written.
  FirstFailure failure;
  for (const std::uint32_t location : locations_of(team, definitions)) {
    RootFinder finder{definitions, definitions.locations[location].rank, found};
    failure.attempt([&] { feed(location, finder); });
  }
  ByteWriter all;
  for (const Bytes& part : gather(team, found.bytes())) all.raw(part);
  const Bytes message = broadcast(team, all.take());
  for (ByteReader in{message}; !in.at_end();) {
    const std::int64_t comm = in.signed_number();
    const std::uint64_t ordinal = in.number();
    roots_[{comm, ordinal}] = in.signed_number();
  }
}

std::int64_t HiddenRoots::find(std::int64_t comm, std::uint64_t ordinal) const {
  const auto found = roots_.find({comm, ordinal});
  return found == roots_.end() ? op::kNullPeer : found->second;
}

}  // namespace tracefold::otf2
