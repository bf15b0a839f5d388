// The bytes that events add to a profile.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/operations.hpp"

namespace tracefold {

struct Traffic {
  /// The numbers are stored in files: append, never reorder.
  enum Kind : std::uint8_t { kSent, kReceived, kPut, kGot, kRead, kWritten, kKinds };
  /// Score-P's names for these metrics.
  static constexpr std::array<std::string_view, kKinds> kNames{
      "bytes_sent", "bytes_received", "bytes_put", "bytes_get", "io_bytes_read", "io_bytes_written"};

  std::array<std::uint64_t, kKinds> bytes{};

  void add(const Traffic& other) {
    for (std::size_t kind = 0; kind < kKinds; ++kind) bytes[kind] += other.bytes[kind];
  }
  void add(const Event& operation);
  bool operator==(const Traffic&) const = default;

  /// Whether such an operation can add anything.
  static bool comes_from(EventKind kind) {
    using enum EventKind;
    return kind == Send || kind == SendStart || kind == Receive || kind == ReceiveDone ||
           kind == Collective || kind == CollectiveDone || kind == RemoteAccess || kind == FileDone ||
           kind == IoDone;
  }
  /// Apart from the peer.
  static bool depends_on(const FieldSchema& field) {
    return field.name == "bytes" || field.name == "sent" || field.name == "received" ||
           field.name == "writes" || field.name == "transfer" || field.name == "nested";
  }
};

[[gnu::always_inline]] inline void Traffic::add(const Event& operation) {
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
    case EventKind::IoDone: {
      const auto done = operation.as<op::IoDone>();
      return count(done.transfer == op::Transfer::Read ? kRead : kWritten, done.nested != 0 ? 0 : done.bytes);
    }
    default: return;
  }
}

}  // namespace tracefold
