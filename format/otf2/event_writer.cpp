#include "format/otf2/event_writer.hpp"

#include <memory>
#include <numeric>

namespace tracefold::otf2 {
namespace {

std::uint32_t u32(std::int64_t value) { return static_cast<std::uint32_t>(value); }
std::uint64_t u64(std::int64_t value) { return static_cast<std::uint64_t>(value); }

template <class Operation, class Write>
OTF2_ErrorCode write_request(Write write, OTF2_EvtWriter* writer, const Event& event) {
  const std::int64_t request = event.as<Operation>().request;
  return request == op::kNoRequest ? OTF2_SUCCESS : write(writer, nullptr, event.time, u64(request));
}

}  // namespace

EventWriter::EventWriter(OTF2_EvtWriter* writer, const Definitions& definitions, const Location& location)
    : writer_{writer},
      definitions_{definitions},
      location_{location},
      counter_types_(kMaxValues, OTF2_TYPE_UINT64) {}

/// A rank in an intercommunicator's second group comes after all those of the first.
std::int64_t EventWriter::written_rank(std::int64_t comm, std::int64_t peer) const {
  const Communicator& communicator = definitions_.communicators.at(static_cast<std::size_t>(comm));
  if (!communicator.is_inter() || peer == op::kAnyPeer || peer == op::kNullPeer) return peer;
  const bool in_first = communicator.members.contains(location_.rank);
  if (peer == op::kRootPeer)
    return membership_in(communicator, location_.rank).rank + (in_first ? 0 : communicator.members.size());
  return peer + (in_first ? communicator.members.size() : 0);
}

template <class Message, class Write>
OTF2_ErrorCode EventWriter::write_message(Write write, const Event& event) {
  const auto message = event.as<Message>();
  if (message.peer == op::kNullPeer) return OTF2_SUCCESS;
  const std::uint32_t peer = u32(written_rank(message.comm, message.peer));
  if constexpr (requires { message.request; }) {
    return write(writer_, nullptr, event.time, peer, u32(message.comm), u32(message.tag), u64(message.bytes),
                 u64(message.request));
  } else {
    return write(writer_, nullptr, event.time, peer, u32(message.comm), u32(message.tag), u64(message.bytes));
  }
}

void EventWriter::consume(std::span<const Event> events) {
  for (const Event& event : events) {
    check(is_operation(event.kind) ? write_operation(event) : write_region_event(event), "writing an event");
    last_time_ = event.time;
  }
}

OTF2_ErrorCode EventWriter::write_region_event(const Event& event) {
  const bool enters = event.kind == EventKind::Enter;
  if ((enters ? depth_++ : --depth_) == 0) {
    // The program has records of its own, and only on the main thread.
    if (location_.thread != 0) return OTF2_SUCCESS;
    return enters ? write_program_begin(event.time)
                  : OTF2_EvtWriter_ProgramEnd(writer_, nullptr, event.time, OTF2_UNDEFINED_INT64);
  }
  if (event.size != 0) {
    std::array<OTF2_MetricValue, kMaxValues> values{};
    for (std::size_t i = 0; i < event.size; ++i) values[i].unsigned_int = u64(event.data[i]);
    check(OTF2_EvtWriter_Metric(writer_, nullptr, event.time, kCounterClass, event.size,
                                counter_types_.data(), values.data()),
          "writing counters");
  }
  return (enters ? OTF2_EvtWriter_Enter : OTF2_EvtWriter_Leave)(writer_, nullptr, event.time, event.region);
}

OTF2_ErrorCode EventWriter::write_program_begin(Nanoseconds time) {
  const std::unique_ptr<OTF2_AttributeList, decltype(&OTF2_AttributeList_Delete)> attributes{
      checked(OTF2_AttributeList_New(), "making an attribute"), OTF2_AttributeList_Delete};
  check(OTF2_AttributeList_AddUint64(attributes.get(), kProcessIdAttribute,
                                     definitions_.processes[location_.rank].pid),
        "making an attribute");
  std::vector<OTF2_StringRef> words(std::max<std::size_t>(definitions_.run.command.size(), 1));
  std::iota(words.begin(), words.end(), kFirstCommandString);
  return OTF2_EvtWriter_ProgramBegin(writer_, attributes.get(), time, words.front(),
                                     static_cast<std::uint32_t>(words.size() - 1), words.data() + 1);
}

OTF2_ErrorCode EventWriter::write_operation(const Event& event) {
  switch (event.kind) {
    case EventKind::Send: return write_message<op::Send>(OTF2_EvtWriter_MpiSend, event);
    case EventKind::Receive: return write_message<op::Receive>(OTF2_EvtWriter_MpiRecv, event);
    case EventKind::SendStart: return write_message<op::SendStart>(OTF2_EvtWriter_MpiIsend, event);
    case EventKind::ReceiveDone: return write_message<op::ReceiveDone>(OTF2_EvtWriter_MpiIrecv, event);
    case EventKind::SendDone:
      return write_request<op::SendDone>(OTF2_EvtWriter_MpiIsendComplete, writer_, event);
    case EventKind::ReceiveStart:
      return write_request<op::ReceiveStart>(OTF2_EvtWriter_MpiIrecvRequest, writer_, event);
    case EventKind::Cancelled:
      return write_request<op::Cancelled>(OTF2_EvtWriter_MpiRequestCancelled, writer_, event);
    case EventKind::Collective: {
      const auto call = event.as<op::Collective>();
      check(OTF2_EvtWriter_MpiCollectiveBegin(writer_, nullptr, last_time_), "writing an event");
      return OTF2_EvtWriter_MpiCollectiveEnd(
          writer_, nullptr, event.time, kCollectiveCodes.at(static_cast<std::size_t>(call.kind)),
          u32(call.comm), root_code(written_rank(call.comm, call.root)), u64(call.sent), u64(call.received));
    }
    case EventKind::CollectiveStart:
      return write_request<op::CollectiveStart>(OTF2_EvtWriter_NonBlockingCollectiveRequest, writer_, event);
    case EventKind::CollectiveDone: {
      const auto call = event.as<op::CollectiveDone>();
      return OTF2_EvtWriter_NonBlockingCollectiveComplete(
          writer_, nullptr, event.time, kCollectiveCodes.at(static_cast<std::size_t>(call.kind)),
          u32(call.comm), root_code(written_rank(call.comm, call.root)), u64(call.sent), u64(call.received),
          u64(call.request));
    }
    // OTF2 has no record for the rest, except for creating and freeing a communicator, which
    // Scalasca 2.6 refuses to load.
    default: return OTF2_SUCCESS;
  }
}

}  // namespace tracefold::otf2
