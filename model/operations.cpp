#include "model/operations.hpp"

#include <algorithm>
#include <array>

namespace tracefold {
namespace {

constexpr FieldSchema kComm{"comm", FieldRole::Communicator};
constexpr FieldSchema kPeer{"peer", FieldRole::Peer};
constexpr FieldSchema kTag{"tag"};
constexpr FieldSchema kBytes{"bytes"};
constexpr FieldSchema kCapacity{"capacity"};
constexpr FieldSchema kWildcards{"wildcards"};
constexpr FieldSchema kNewRequest{"request", FieldRole::NewRequest};
constexpr FieldSchema kRequest{"request", FieldRole::Request};

/// The array's size follows from the struct, so that a field without a name is caught by a test and a
/// name without a field by the compiler.
template <class Operation>
using FieldsOf = std::array<FieldSchema, sizeof(Operation) / sizeof(std::int64_t)>;

constexpr FieldsOf<op::Send> kSend{kComm, kPeer, kTag, kBytes};
constexpr FieldsOf<op::Receive> kReceive{kComm, kPeer, kTag, kBytes, kCapacity, kWildcards};
constexpr FieldsOf<op::SendStart> kSendStart{kComm, kPeer, kTag, kBytes, kNewRequest};
constexpr FieldsOf<op::SendDone> kRequestOnly{kRequest};
constexpr FieldsOf<op::ReceiveStart> kReceiveStart{kComm, kPeer, kTag, kCapacity, kNewRequest};
constexpr FieldsOf<op::ReceiveDone> kReceiveDone{kComm, kPeer, kTag, kBytes, kRequest};
constexpr FieldsOf<op::Probe> kProbe{kComm, kPeer, kTag, kBytes, kWildcards};
constexpr FieldsOf<op::Collective> kCollective{{kComm,
                                                {"root"},
                                                {"operation"},
                                                {"sent"},
                                                {"received"},
                                                {"send_block"},
                                                {"receive_block"},
                                                {"element_size"},
                                                {"in_place"}}};
constexpr auto kCollectiveStart = [] {
  FieldsOf<op::CollectiveStart> fields{};
  *std::ranges::copy(kCollective, fields.begin()).out = kNewRequest;
  return fields;
}();
constexpr FieldsOf<op::CollectiveDone> kCollectiveDone{
    {kComm, {"root"}, {"operation"}, {"sent"}, {"received"}, kRequest}};
constexpr FieldsOf<op::Persist> kPersist{{kComm, kPeer, kTag, kBytes, {"handle"}}};
constexpr FieldsOf<op::Restart> kHandleOnly{{{"handle"}}};
constexpr FieldsOf<op::Argument> kArgument{{{"value"}}};
constexpr FieldsOf<op::CommCreate> kCommCreate{{kComm, {"created", FieldRole::Communicator}}};
constexpr FieldsOf<op::CommFree> kCommFree{kComm};

constexpr std::array<EventSchema, kEventKinds> kSchemas{{
    {"enter", {}},
    {"leave", {}},
    {"send", kSend},
    {"receive", kReceive},
    {"send_start", kSendStart},
    {"send_done", kRequestOnly},
    {"receive_start", kReceiveStart},
    {"receive_done", kReceiveDone},
    {"cancel", kRequestOnly},
    {"cancelled", kRequestOnly},
    {"request_free", kRequestOnly},
    {"probe", kProbe},
    {"collective", kCollective},
    {"argument", kArgument},
    {"comm_create", kCommCreate},
    {"comm_free", kCommFree},
    {"collective_start", kCollectiveStart},
    {"collective_done", kCollectiveDone},
    {"persist", kPersist},
    {"restart", kHandleOnly},
    {"release", kHandleOnly},
}};

template <class Message>
std::uint64_t message_bytes(const Event& event) {
  const auto message = event.as<Message>();
  return message.peer == op::kNullPeer ? 0 : static_cast<std::uint64_t>(message.bytes);
}

op::Traffic collective_traffic(const auto& call) {
  return {static_cast<std::uint64_t>(call.sent), static_cast<std::uint64_t>(call.received)};
}

}  // namespace

const EventSchema& schema_of(EventKind kind) { return kSchemas[static_cast<std::size_t>(kind)]; }

op::Traffic op::traffic_of(const Event& event) {
  switch (event.kind) {
    case EventKind::Send: return {message_bytes<Send>(event), 0};
    case EventKind::SendStart: return {message_bytes<SendStart>(event), 0};
    case EventKind::Receive: return {0, message_bytes<Receive>(event)};
    case EventKind::ReceiveDone: return {0, message_bytes<ReceiveDone>(event)};
    case EventKind::Collective: return collective_traffic(event.as<Collective>());
    case EventKind::CollectiveDone: return collective_traffic(event.as<CollectiveDone>());
    default: return {};
  }
}

std::string_view op::name_of(CollectiveKind kind) {
  static constexpr std::array<std::string_view, kCollectiveKinds> kNames{"barrier",
                                                                         "bcast",
                                                                         "gather",
                                                                         "gatherv",
                                                                         "scatter",
                                                                         "scatterv",
                                                                         "allgather",
                                                                         "allgatherv",
                                                                         "alltoall",
                                                                         "alltoallv",
                                                                         "alltoallw",
                                                                         "allreduce",
                                                                         "reduce",
                                                                         "reduce_scatter",
                                                                         "scan",
                                                                         "exscan",
                                                                         "reduce_scatter_block"};
  const auto index = static_cast<std::size_t>(kind);
  return index < kNames.size() ? kNames[index] : "unknown";
}

}  // namespace tracefold
