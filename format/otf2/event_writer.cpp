#include "format/otf2/event_writer.hpp"

#include <numeric>

#include "format/otf2/file_records.hpp"
#include "format/otf2/foreign_records.hpp"

namespace tracefold::otf2 {

EventWriter::EventWriter(OTF2_EvtWriter* writer, const ArchiveContext& context, std::uint32_t location)
    : writer_{writer},
      context_{context},
      location_{context.definitions.locations[location]},
      origin_{context.definitions.origin ? &context.definitions.origin->locations[location] : nullptr},
      rate_{context.definitions.origin ? context.definitions.origin->ticks_per_second
                                       : kNanosecondsPerSecond},
      fine_ticks_{rate_},
      windows_{writer, context.references},
      counter_types_(kMaxValues, OTF2_TYPE_UINT64) {
  if (const std::optional<Origin>& origin = context.definitions.origin) {
    for (std::size_t i = 0; i < origin->counters.size(); ++i)
      counter_types_[i] = static_cast<OTF2_Type>(origin->counters[i].value_type);
  }
}

template <class Operation, class Write>
OTF2_ErrorCode EventWriter::write_request(Write write, const Event& event) {
  const std::int64_t request = event.as<Operation>().request;
  if (request == op::kNoRequest && origin_ == nullptr) return OTF2_SUCCESS;
  return write(writer_, nullptr, event.time, u64(request));
}

std::int64_t EventWriter::written_rank(std::int64_t comm, std::int64_t peer) const {
  if (origin_ != nullptr) return peer;
  return joined_rank(context_.definitions.communicators.at(u64(comm)), location_.rank, peer);
}

/// Call once for each collective, in the order of their starts.
std::int64_t EventWriter::written_root(const op::Collective& call) {
  if (origin_ != nullptr || call.root == op::kAnyPeer ||
      !context_.definitions.communicators.at(u64(call.comm)).is_inter())
    return call.root;
  const std::uint64_t ordinal = rooted_calls_[call.comm]++;
  return call.root == op::kNullPeer ? context_.hidden_roots.find(call.comm, ordinal)
                                    : written_rank(call.comm, call.root);
}

void EventWriter::write_pause(const Event& event) {
  const Nanoseconds start = event.pause_is_last ? event.time - event.pause : last_time_;
  last_time_ = start + event.pause;
  check(OTF2_EvtWriter_BufferFlush(writer_, nullptr, start, last_time_), "writing an event");
}

template <class Message, class Write>
OTF2_ErrorCode EventWriter::write_message(Write write, const Event& event) {
  const auto message = event.as<Message>();
  if (message.peer == op::kNullPeer && origin_ == nullptr) return OTF2_SUCCESS;
  const std::uint32_t peer = u32(written_rank(message.comm, message.peer));
  const OTF2_CommRef comm = context_.references[message.comm].own;
  if constexpr (requires { message.request; }) {
    return write(writer_, nullptr, event.time, peer, comm, u32(message.tag), u64(message.bytes),
                 u64(message.request));
  } else {
    return write(writer_, nullptr, event.time, peer, comm, u32(message.tag), u64(message.bytes));
  }
}

void EventWriter::consume(std::span<const Event> events) {
  for (const Event& event : events) {
    if (origin_ == nullptr) {
      write_event(event);
      continue;
    }
    Event in_ticks = event;
    in_ticks.time = rate_.to_ticks(event.time) + fine_ticks_.next(origin_->fine_ticks);
    write_event(in_ticks);
  }
}

void EventWriter::write_event(const Event& event) {
  if (event.pause != 0) [[unlikely]] {
    write_pause(event);
  }
  check(is_operation(event.kind) ? write_operation(event) : write_region_event(event), "writing an event");
  last_time_ = event.time;
}

OTF2_ErrorCode EventWriter::write_foreign(const Event& event) {
  const auto foreign = event.as<op::Foreign>();
  skips_leave_ = foreign.record == op::foreign("unrecorded_leave");
  if (skips_leave_) return OTF2_SUCCESS;
  if (foreign.record == op::foreign("mpi_collective_begin")) is_in_collective_ = true;
  if (foreign.record == op::foreign("mpi_collective_end")) is_in_collective_ = false;
  return write_foreign_record(writer_, context_.references, event.time, foreign);
}

OTF2_ErrorCode EventWriter::write_region_event(const Event& event) {
  const bool enters = event.kind == EventKind::Enter;
  if ((enters ? depth_++ : --depth_) == 0) {
    // The program has records of its own, and only on the main thread.
    bool has_record = location_.thread == 0;
    if (origin_ != nullptr) has_record = enters ? origin_->has_program_begin : origin_->has_program_end;
    if (!has_record) return OTF2_SUCCESS;
    const auto status =
        origin_ == nullptr ? OTF2_UNDEFINED_INT64 : static_cast<std::int64_t>(origin_->exit_status);
    return enters ? write_program_begin(event.time)
                  : OTF2_EvtWriter_ProgramEnd(writer_, nullptr, event.time, status);
  }
  if (std::exchange(skips_leave_, false)) return OTF2_SUCCESS;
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
  const Definitions& definitions = context_.definitions;
  const std::uint64_t pid = definitions.processes[location_.rank].pid;
  const AttributeList attributes =
      pid == 0 ? AttributeList{nullptr, OTF2_AttributeList_Delete} : attribute_list(kProcessIdAttribute, pid);
  std::vector<OTF2_StringRef> words(std::max<std::size_t>(definitions.run.command.size(), 1));
  std::iota(words.begin(), words.end(), kFirstCommandString);
  return OTF2_EvtWriter_ProgramBegin(writer_, attributes.get(), time, words.front(),
                                     static_cast<std::uint32_t>(words.size() - 1), words.data() + 1);
}

OTF2_ErrorCode EventWriter::write_operation(const Event& event) {
  // An imported trace has its own records of windows and files beside these events.
  if (origin_ != nullptr && event.kind >= EventKind::WindowCreate && event.kind <= EventKind::FileDone)
    return OTF2_SUCCESS;
  switch (event.kind) {
    case EventKind::Foreign: return write_foreign(event);
    case EventKind::Send: return write_message<op::Send>(OTF2_EvtWriter_MpiSend, event);
    case EventKind::Receive: return write_message<op::Receive>(OTF2_EvtWriter_MpiRecv, event);
    case EventKind::SendStart: return write_message<op::SendStart>(OTF2_EvtWriter_MpiIsend, event);
    case EventKind::ReceiveDone: return write_message<op::ReceiveDone>(OTF2_EvtWriter_MpiIrecv, event);
    case EventKind::SendDone: return write_request<op::SendDone>(OTF2_EvtWriter_MpiIsendComplete, event);
    case EventKind::ReceiveStart:
      return write_request<op::ReceiveStart>(OTF2_EvtWriter_MpiIrecvRequest, event);
    case EventKind::Cancelled: return write_request<op::Cancelled>(OTF2_EvtWriter_MpiRequestCancelled, event);
    case EventKind::Collective: {
      const auto call = event.as<op::Collective>();
      if (!std::exchange(is_in_collective_, false))
        check(OTF2_EvtWriter_MpiCollectiveBegin(writer_, nullptr, last_time_), "writing an event");
      return OTF2_EvtWriter_MpiCollectiveEnd(
          writer_, nullptr, event.time, kCollectiveCodes.at(static_cast<std::size_t>(call.kind)),
          context_.references[call.comm].own, root_code(written_root(call)), u64(call.sent),
          u64(call.received));
    }
    case EventKind::CollectiveStart: {
      const auto start = event.as<op::CollectiveStart>();
      const std::int64_t root = written_root(start.call);
      if (start.call.root == op::kNullPeer) roots_of_requests_[start.request] = root;
      return write_request<op::CollectiveStart>(OTF2_EvtWriter_NonBlockingCollectiveRequest, event);
    }
    case EventKind::CollectiveDone: {
      const auto call = event.as<op::CollectiveDone>();
      const auto hidden = roots_of_requests_.extract(call.request);
      const std::int64_t root = hidden ? hidden.mapped() : written_rank(call.comm, call.root);
      return OTF2_EvtWriter_NonBlockingCollectiveComplete(
          writer_, nullptr, event.time, kCollectiveCodes.at(static_cast<std::size_t>(call.kind)),
          context_.references[call.comm].own, root_code(root), u64(call.sent), u64(call.received),
          u64(call.request));
    }
    case EventKind::WindowCreate:
    case EventKind::WindowFree:
    case EventKind::WindowSync:
    case EventKind::RemoteAccess:
    case EventKind::RemoteDone: windows_.write(event, last_time_); return OTF2_SUCCESS;
    case EventKind::FileOpen:
    case EventKind::FileClose:
    case EventKind::FileDelete:
    case EventKind::FileSeek:
    case EventKind::FileStart:
    case EventKind::FileDone: return write_file_record(writer_, context_.references, event);
    // OTF2 has no record for the rest, except for creating and freeing a communicator, which
    // Scalasca 2.6 refuses to load.
    default: return OTF2_SUCCESS;
  }
}

}  // namespace tracefold::otf2
