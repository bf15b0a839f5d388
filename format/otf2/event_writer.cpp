#include "format/otf2/event_writer.hpp"

#include <numeric>

#include "format/otf2/file_records.hpp"
#include "format/otf2/foreign_records.hpp"
#include "format/otf2/metric_forms.hpp"

namespace tracefold::otf2 {

EventWriter::EventWriter(EventFile& file, OTF2_EvtWriter* writer, LibraryChunk& chunk,
                         const ArchiveContext& context, std::uint32_t location)
    : file_{file},
      writer_{writer},
      chunk_{chunk},
      context_{context},
      location_{context.definitions.locations[location]},
      origin_{context.definitions.origin ? &context.definitions.origin->locations[location] : nullptr},
      rate_{context.definitions.origin ? context.definitions.origin->ticks_per_second
                                       : kNanosecondsPerSecond},
      fine_ticks_{rate_},
      windows_{writer, context.references},
      threads_{file, context.references, context.threads, location_.rank, location},
      counter_types_(kMaxValues, OTF2_TYPE_UINT64) {
  for (std::size_t i = 0; i < context.definitions.counters.size(); ++i)
    counter_types_[i] = static_cast<OTF2_Type>(counter_details(context.definitions, i).value_type);
}

void EventWriter::take_from_library(OTF2_ErrorCode result) {
  check(result, "writing an event");
  chunk_.move_to(file_);
}

template <Tag kTag, class Operation>
void EventWriter::write_request(const Event& event) {
  const std::int64_t request = event.as<Operation>().request;
  if (request != op::kNoRequest || origin_ != nullptr) file_.write<kTag>(event.time, u64(request));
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
  take_from_library(OTF2_EvtWriter_BufferFlush(writer_, nullptr, start, last_time_));
}

template <Tag kTag, class Message>
void EventWriter::write_message(const Event& event) {
  const auto message = event.as<Message>();
  if (message.peer == op::kNullPeer && origin_ == nullptr) return;
  const std::uint32_t peer = u32(written_rank(message.comm, message.peer));
  const OTF2_CommRef comm = context_.references[message.comm].own;
  if constexpr (requires { message.request; }) {
    file_.write<kTag>(event.time, peer, comm, u32(message.tag), u64(message.bytes), u64(message.request));
  } else {
    file_.write<kTag>(event.time, peer, comm, u32(message.tag), u64(message.bytes));
  }
}

void EventWriter::consume(std::span<const Event> events) {
  if (origin_ != nullptr) {
    for (Event event : events) {
      event.time = rate_.to_ticks(event.time) + fine_ticks_.next(origin_->fine_ticks);
      write_event(event);
    }
    return;
  }
  while (!events.empty()) {
    events = events.subspan(write_plain_calls(events));
    if (events.empty()) return;
    write_event(events.front());
    events = events.subspan(1);
  }
}

inline std::size_t EventWriter::write_plain_calls(std::span<const Event> events) {
  if (depth_ == 0) return 0;
  std::size_t depth = depth_;
  const std::size_t count = file_.write_calls(events, [&depth](const Event& event) {
    const std::size_t after = event.kind == EventKind::Enter ? depth + 1 : depth - 1;
    if (is_operation(event.kind) || event.pause != 0 || event.size != 0 || after == 0) return false;
    depth = after;
    return true;
  });
  depth_ = depth;
  if (count != 0) last_time_ = events[count - 1].time;
  return count;
}

void EventWriter::write_event(const Event& event) {
  if (event.pause != 0) [[unlikely]] {
    write_pause(event);
  }
  if (is_operation(event.kind)) {
    write_operation(event);
  } else {
    write_region_event(event);
  }
  last_time_ = event.time;
}

void EventWriter::write_foreign(const Event& event) {
  const auto foreign = event.as<op::Foreign>();
  skips_leave_ = foreign.record == op::foreign("unrecorded_leave");
  if (skips_leave_) return;
  if (foreign.record == op::foreign("mpi_collective_begin")) is_in_collective_ = true;
  if (foreign.record == op::foreign("mpi_collective_end")) is_in_collective_ = false;
  take_from_library(write_foreign_record(writer_, context_.references, event.time, foreign));
}

void EventWriter::write_region_event(const Event& event) {
  const bool enters = event.kind == EventKind::Enter;
  if ((enters ? depth_++ : --depth_) == 0) {
    if (!enters) threads_.end_all(event.time);
    // The program has records of its own, and only on the main thread.
    bool has_record = location_.thread == 0;
    if (origin_ != nullptr) has_record = enters ? origin_->has_program_begin : origin_->has_program_end;
    if (!has_record) return;
    const auto status =
        origin_ == nullptr ? OTF2_UNDEFINED_INT64 : static_cast<std::int64_t>(origin_->exit_status);
    return take_from_library(enters ? write_program_begin(event.time)
                                    : OTF2_EvtWriter_ProgramEnd(writer_, nullptr, event.time, status));
  }
  if (std::exchange(skips_leave_, false)) return;
  if (event.size != 0) file_.write_counters(event.time, counter_types_, event.values());
  if (enters) return file_.write<Tag::Enter>(event.time, event.region);
  file_.write<Tag::Leave>(event.time, event.region);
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

void EventWriter::write_operation(const Event& event) {
  if (is_thread_operation(event.kind)) {
    // An imported trace has its own records beside these events.
    if (origin_ == nullptr) threads_.write(event);
    return;
  }
  switch (event.kind) {
    case EventKind::Foreign: return write_foreign(event);
    case EventKind::Send: return write_message<Tag::MpiSend, op::Send>(event);
    case EventKind::Receive: return write_message<Tag::MpiRecv, op::Receive>(event);
    case EventKind::SendStart: return write_message<Tag::MpiIsend, op::SendStart>(event);
    case EventKind::ReceiveDone: return write_message<Tag::MpiIrecv, op::ReceiveDone>(event);
    case EventKind::SendDone: return write_request<Tag::MpiIsendComplete, op::SendDone>(event);
    case EventKind::ReceiveStart: return write_request<Tag::MpiIrecvRequest, op::ReceiveStart>(event);
    case EventKind::Cancelled: return write_request<Tag::MpiRequestCancelled, op::Cancelled>(event);
    case EventKind::Collective: {
      const auto call = event.as<op::Collective>();
      if (!std::exchange(is_in_collective_, false)) file_.write<Tag::MpiCollectiveBegin>(last_time_);
      return file_.write<Tag::MpiCollectiveEnd>(
          event.time, kCollectiveCodes.at(static_cast<std::size_t>(call.kind)),
          context_.references[call.comm].own, root_code(written_root(call)), u64(call.sent),
          u64(call.received));
    }
    case EventKind::Argument: return;
    default: return take_from_library(write_rare_operation(event));
  }
}

OTF2_ErrorCode EventWriter::write_rare_operation(const Event& event) {
  if (is_plain_io(event.kind)) return context_.plain_files.write(writer_, location_.rank, event);
  // An imported trace has its own records of windows and files beside these events.
  if (origin_ != nullptr && event.kind >= EventKind::WindowCreate && event.kind <= EventKind::FileDone)
    return OTF2_SUCCESS;
  switch (event.kind) {
    case EventKind::CollectiveStart: {
      const auto start = event.as<op::CollectiveStart>();
      const std::int64_t root = written_root(start.call);
      if (start.call.root == op::kNullPeer) roots_of_requests_[start.request] = root;
      if (start.request == op::kNoRequest && origin_ == nullptr) return OTF2_SUCCESS;
      return OTF2_EvtWriter_NonBlockingCollectiveRequest(writer_, nullptr, event.time, u64(start.request));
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
    case EventKind::Parameter:
    case EventKind::Reading:
    case EventKind::Switch: return context_.annotations.write(writer_, event, location_.rank);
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
