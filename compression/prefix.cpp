#include "compression/prefix.hpp"

namespace tracefold {

void Prefix::add(const Event& event, std::uint64_t times) {
  // Every kind of message starts with communicator and peer.
  const auto message = [&](Role role) {
    if (event.data[1] >= 0) operations[{role, event.data[0], event.data[1]}] += times;
  };
  switch (event.kind) {
    case EventKind::Enter: return open_calls.push_back({event.region, event.site});
    case EventKind::Leave: return open_calls.pop_back();
    case EventKind::Send:
    case EventKind::SendStart: return message(Role::Send);
    case EventKind::Receive:
    case EventKind::ReceiveDone: return message(Role::Receive);
    case EventKind::Collective:
    case EventKind::CollectiveStart: operations[{Role::Collective, event.data[0], 0}] += times; return;
    default: return;
  }
}

}  // namespace tracefold
