#include "model/traffic.hpp"

#include "model/operations.hpp"

namespace tracefold {

void Traffic::add(const Event& operation) {
  const auto count = [this](Kind kind, std::int64_t size) {
    bytes[kind] += static_cast<std::uint64_t>(size);
  };
  const auto message = [&count](Kind kind, const auto& fields) {
    if (fields.peer != op::kNullPeer) count(kind, fields.bytes);
  };
  const auto exchange = [&count](Kind out, Kind in, const auto& fields) {
    count(out, fields.sent);
    count(in, fields.received);
  };
  switch (operation.kind) {
    case EventKind::Send: return message(kSent, operation.as<op::Send>());
    case EventKind::SendStart: return message(kSent, operation.as<op::SendStart>());
    case EventKind::Receive: return message(kReceived, operation.as<op::Receive>());
    case EventKind::ReceiveDone: return message(kReceived, operation.as<op::ReceiveDone>());
    case EventKind::Collective: return exchange(kSent, kReceived, operation.as<op::Collective>());
    case EventKind::CollectiveDone: return exchange(kSent, kReceived, operation.as<op::CollectiveDone>());
    case EventKind::RemoteAccess: return exchange(kPut, kGot, operation.as<op::RemoteAccess>());
    case EventKind::FileDone: {
      const auto done = operation.as<op::FileDone>();
      return count(done.writes != 0 ? kWritten : kRead, done.bytes);
    }
    default: return;
  }
}

}  // namespace tracefold
