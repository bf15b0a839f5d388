#include "format/otf2/event_reader.hpp"

#include <algorithm>
#include <memory>

#include "format/otf2/foreign_records.hpp"
#include "format/otf2/plain_file_reader.hpp"
#include "format/otf2/thread_meanings.hpp"
#include "model/metric_values.hpp"
#include "model/support/text.hpp"

namespace tracefold::otf2 {
namespace {

using op::foreign;
using op::kUnknown;

std::int64_t i64(std::uint64_t value) { return static_cast<std::int64_t>(value); }

std::int64_t size_from(std::uint64_t bytes) { return bytes == OTF2_UNDEFINED_UINT64 ? 0 : i64(bytes); }

/// Some tools write the MPI library's own negative value for MPI_PROC_NULL.
std::int64_t peer_from(std::uint32_t peer) { return static_cast<std::int32_t>(peer); }

template <class Map>
auto defined(const Map& map, std::uint64_t reference) {
  const auto found = map.find(static_cast<typename Map::key_type>(reference));
  if (found == map.end()) throw Error{"an event refers to a definition that does not exist"};
  return found->second;
}

class EventReader final : public RecordListener {
 public:
  EventReader(const LocationReading& reading, EventSink& sink)
      : reading_{reading},
        archive_{reading.archive},
        origin_{archive_.origin.locations[reading.location]},
        stream_{archive_, reading.location, reading.notes, reading.detail, sink} {}

  void begin_record(OTF2_TimeStamp ticks, const OTF2_AttributeList* attributes) override {
    lose_attributes();
    if (std::exchange(has_ended_, false)) stream_.lose(Losses::kChanges, "PROGRAM_END moved to the end");
    ++records_;
    stream_.set_time(ticks);
    if (attributes == nullptr) return;
    for (std::uint32_t index = OTF2_AttributeList_GetNumberOfElements(attributes); index-- > 0;) {
      Attribute& attribute = attributes_.emplace_back();
      check(OTF2_AttributeList_GetAttributeByIndex(attributes, index, &attribute.id, &attribute.type,
                                                   &attribute.value),
            "reading an attribute");
    }
  }

  void on_program_begin(OTF2_StringRef name, std::uint32_t count, const OTF2_StringRef* arguments) {
    if (records_ > 1) return on_lost_record("PROGRAM_BEGIN");
    origin_.has_program_begin = true;
    Definitions& definitions = archive_.definitions;
    definitions.processes[definitions.locations[reading_.location].rank].pid =
        take_attribute("ProcessId").value_or(0);
    CopyBudget budget;
    std::vector command{archive_.raw.text(name)};
    for (const OTF2_StringRef word : std::span{arguments, count})
      command.push_back(budget.copy_of(archive_.raw.text(word)));
    if (definitions.run.command.empty()) definitions.run.command = command;
    if (command != definitions.run.command)
      stream_.lose(Losses::kChanges, "PROGRAM_BEGIN given the first rank's command");
  }

  void on_program_end(std::int64_t status) {
    origin_.has_program_end = has_ended_ = true;
    origin_.exit_status = u64(status);
  }

  void on_metric(OTF2_MetricRef metric, std::uint8_t size, const OTF2_Type* types,
                 const OTF2_MetricValue* values) {
    if (metric != archive_.counter_class && size == 1) {
      if (const auto reading = archive_.annotations.reading(archive_, own_rank(), metric, *types, *values))
        return stream_.add(*reading);
    }
    if (metric != archive_.counter_class || size != archive_.definitions.counters.size())
      return on_lost_record("METRIC");
    std::array<OTF2_MetricValue, kMaxValues> counts;
    for (std::size_t i = 0; i < size; ++i) {
      counts[i] = values[i];
      if (archive_.origin.counters[i].value_type == OTF2_TYPE_DOUBLE)
        counts[i].signed_int = parts_in(values[i].unsigned_int);
    }
    stream_.set_counters({counts.data(), size});
  }

  void on_signed_parameter(OTF2_ParameterRef parameter, std::int64_t value) {
    add_parameter("PARAMETER_INT", parameter, op::ValueType::Signed, value);
  }
  void on_unsigned_parameter(OTF2_ParameterRef parameter, std::uint64_t value) {
    add_parameter("PARAMETER_UNSIGNED_INT", parameter, op::ValueType::Unsigned, i64(value));
  }
  void on_text_parameter(OTF2_ParameterRef parameter, OTF2_StringRef value) {
    add_parameter("PARAMETER_STRING", parameter, op::ValueType::Text, value);
  }

  void on_enter(OTF2_RegionRef region) { stream_.enter(defined(archive_.regions, region)); }
  void on_leave(OTF2_RegionRef region) { stream_.leave(defined(archive_.regions, region)); }
  void on_flush(OTF2_TimeStamp stop) { stream_.flush_until(stop); }

  void on_send(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag, std::uint64_t bytes) {
    add_message("MPI_SEND", op::Send{comm, peer_from(peer), tag, i64(bytes)});
  }
  void on_receive(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag, std::uint64_t bytes) {
    add_message("MPI_RECV", op::Receive{comm, peer_from(peer), tag, i64(bytes), kUnknown, kUnknown});
  }
  void on_send_start(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag, std::uint64_t bytes,
                     std::uint64_t request) {
    add_message("MPI_ISEND", op::SendStart{comm, peer_from(peer), tag, i64(bytes), i64(request)});
  }
  void on_receive_done(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag, std::uint64_t bytes,
                       std::uint64_t request) {
    add_message("MPI_IRECV", op::ReceiveDone{comm, peer_from(peer), tag, i64(bytes), i64(request)});
  }
  void on_send_done(std::uint64_t request) { stream_.add(op::SendDone{i64(request)}); }
  void on_receive_start(std::uint64_t request) {
    stream_.add(op::ReceiveStart{kUnknown, kUnknown, kUnknown, kUnknown, i64(request)});
  }
  void on_cancelled(std::uint64_t request) {
    archive_.origin.has_cancellations = true;
    stream_.add(op::Cancelled{i64(request)});
  }
  void on_collective_start(std::uint64_t request) {
    if (reading_.detail == Detail::Events) return;
    stream_.add(op::CollectiveStart{{kUnknown, kUnknown, static_cast<op::CollectiveKind>(kUnknown), kUnknown,
                                     kUnknown, kUnknown, kUnknown, kUnknown, kUnknown},
                                    i64(request)});
  }

  void on_record(std::int64_t record, const RecordArguments& arguments) override {
    if (add_as_collective(record, arguments)) return;
    if (record == foreign("measurement_on_off"))
      return stream_.add(op::Switch{arguments[0] == OTF2_MEASUREMENT_ON ? 1 : 0});
    if (!plain_files_.add(record, arguments)) add_meaning(record, arguments);
    if (reading_.detail != Detail::Records) return;
    std::optional<op::Foreign> kept = foreign_record(record, arguments, archive_);
    if (!kept) return on_lost_record(upper_case(op::kForeignWords[u64(record)]).c_str());
    if (record == foreign("io_operation_begin"))
      kept->values[kOffsetValue] = i64(take_attribute("Offset").value_or(u64(kUnknown)));
    stream_.add(*kept);
  }

  void on_lost_record(const char* name) override {
    attributes_.clear();
    if (std::string_view{name} == "UNKNOWN") reading_.notes.has_unknown_records = true;
    stream_.lose(Losses::kRecords, name);
  }

  void finish() {
    lose_attributes();
    reading_.writes.merge(writes_);
    stream_.finish();
  }

 private:
  struct Attribute {
    OTF2_AttributeRef id;
    OTF2_Type type;
    OTF2_AttributeValue value;
  };

  [[nodiscard]] std::string name_of(const Attribute& attribute) const {
    const auto name = archive_.raw.attributes.find(attribute.id);
    return name == archive_.raw.attributes.end() ? "undefined" : archive_.raw.text(name->second);
  }

  std::optional<std::uint64_t> take_attribute(std::string_view name) {
    const auto found = std::ranges::find_if(attributes_, [&](const Attribute& each) {
      return each.type == OTF2_TYPE_UINT64 && name_of(each) == name;
    });
    if (found == attributes_.end()) return std::nullopt;
    const std::uint64_t value = found->value.uint64;
    attributes_.erase(found);
    return value;
  }

  void lose_attributes() {
    for (const Attribute& attribute : attributes_) stream_.lose(Losses::kAttributes, name_of(attribute));
    attributes_.clear();
  }

  [[nodiscard]] std::uint32_t own_rank() const {
    return archive_.definitions.locations[reading_.location].rank;
  }

  void add_parameter(const char* record, OTF2_ParameterRef reference, op::ValueType type,
                     std::int64_t value) {
    const auto parameter = archive_.annotations.parameter(archive_, own_rank(), reference, type, value);
    parameter ? stream_.add(*parameter) : on_lost_record(record);
  }

  /// `message.comm` is still the archive's reference.
  template <class Message>
  void add_message(const char* name, Message message) {
    const auto comm = archive_.communicators.find(u32(message.comm));
    if (comm == archive_.communicators.end()) {
      // With all records wanted, it is among the losses.
      reading_.notes.has_stray_messages = reading_.detail != Detail::Records;
      return on_lost_record(name);
    }
    message.comm = comm->second;
    stream_.add(message);
  }

  /// False for other records, and for the collectives that make or free a handle.
  bool add_as_collective(std::int64_t record, const RecordArguments& arguments) {
    const bool blocks = record == foreign("mpi_collective_end");
    if (!blocks && record != foreign("non_blocking_collective_complete")) return false;
    const auto [operation, comm, root_code, sent, received, request] = arguments;
    const auto* known = std::ranges::find(kCollectiveCodes, operation);
    if (known == kCollectiveCodes.end()) return false;
    const auto kind = static_cast<op::CollectiveKind>(known - kCollectiveCodes.begin());
    const std::int64_t root = root_from_code(static_cast<std::uint32_t>(root_code));
    if (blocks) {
      add_message("MPI_COLLECTIVE_END", op::Collective{i64(comm), root, kind, i64(sent), i64(received),
                                                       kUnknown, kUnknown, kUnknown, kUnknown});
    } else {
      add_message("NON_BLOCKING_COLLECTIVE_COMPLETE",
                  op::CollectiveDone{i64(comm), root, kind, i64(sent), i64(received), i64(request)});
    }
    return true;
  }

  /// What analyses need of windows and files. All these records name their window or handle first.
  void add_meaning(std::int64_t record, const RecordArguments& arguments) {
    const auto window = [&] { return defined(archive_.windows, arguments[0]); };
    const auto file = [&] { return defined(archive_.files, arguments[0]); };
    const auto access = [&](op::AccessKind kind, std::uint64_t sent, std::uint64_t received) {
      stream_.add(op::RemoteAccess{window(), i64(arguments[1]), kind, i64(sent), i64(received), kUnknown});
    };
    switch (record) {
      case foreign("rma_win_create"):
        return stream_.add(op::WindowCreate{parent_of(window()), window(), kUnknown, kUnknown});
      case foreign("rma_win_destroy"): return stream_.add(op::WindowFree{window(), kUnknown});
      case foreign("rma_put"): return access(op::AccessKind::Put, arguments[2], 0);
      case foreign("rma_get"): return access(op::AccessKind::Get, 0, arguments[2]);
      case foreign("rma_atomic"): return access(kind_of_atomic(arguments[2]), arguments[3], arguments[4]);
      case foreign("io_create_handle"): return stream_.add(op::FileOpen{parent_of(file()), file(), kUnknown});
      case foreign("io_destroy_handle"): return stream_.add(op::FileClose{file()});
      case foreign("io_operation_begin"): return add_file_start(arguments);
      case foreign("io_operation_complete"): return add_file_done(arguments);
      default: return threads_.add(record, arguments);
    }
  }

  static op::AccessKind kind_of_atomic(std::uint64_t type) {
    if (type == OTF2_RMA_ATOMIC_TYPE_ACCUMULATE) return op::AccessKind::Accumulate;
    return type == OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP ? op::AccessKind::CompareAndSwap
                                                         : op::AccessKind::GetAccumulate;
  }

  void add_file_start(const RecordArguments& arguments) {
    const auto [handle, mode, flags, bytes, request, unused] = arguments;
    const bool writes = mode != OTF2_IO_OPERATION_MODE_READ;
    if (writes) writes_.emplace(handle, request);
    stream_.add(op::FileStart{defined(archive_.files, handle), writes ? 1 : 0,
                              (flags & OTF2_IO_OPERATION_FLAG_COLLECTIVE) != 0 ? 1 : 0,
                              (flags & OTF2_IO_OPERATION_FLAG_NON_BLOCKING) == 0 ? 1 : 0, kUnknown,
                              size_from(bytes), i64(request)});
  }

  void add_file_done(const RecordArguments& arguments) {
    const UnfinishedWrites::value_type key{arguments[0], arguments[2]};
    const bool writes = writes_.erase(key) > 0 || reading_.writes.contains(key);
    stream_.add(op::FileDone{defined(archive_.files, key.first), writes ? 1 : 0, size_from(arguments[1]),
                             i64(key.second)});
  }

  [[nodiscard]] std::int64_t parent_of(CommId id) const {
    const CommId parent = archive_.definitions.communicators[id].parent;
    return parent == kNone ? op::kNoComm : parent;
  }

  const LocationReading& reading_;
  ArchiveDefinitions& archive_;
  Origin::Location& origin_;
  EventStream stream_;
  ThreadMeanings threads_{archive_, reading_.location, stream_};
  PlainFileReader plain_files_{archive_, archive_.definitions.locations[reading_.location].rank, stream_};
  UnfinishedWrites writes_;
  std::vector<Attribute> attributes_;  ///< Those of the latest record that nothing has taken.
  std::uint64_t records_ = 0;
  bool has_ended_ = false;
};

#define TRACEFOLD_EVENT(Name, member)                    \
  OTF2_EvtReaderCallbacks_Set##Name##Callback(callbacks, \
                                              Callback<&EventReader::member>::for_event<RecordListener>)

void listen_to_all(OTF2_EvtReaderCallbacks* callbacks) {
  listen_to_other_records(callbacks);
  TRACEFOLD_EVENT(ProgramBegin, on_program_begin);
  TRACEFOLD_EVENT(ProgramEnd, on_program_end);
  TRACEFOLD_EVENT(Metric, on_metric);
  TRACEFOLD_EVENT(ParameterInt, on_signed_parameter);
  TRACEFOLD_EVENT(ParameterUnsignedInt, on_unsigned_parameter);
  TRACEFOLD_EVENT(ParameterString, on_text_parameter);
  TRACEFOLD_EVENT(Enter, on_enter);
  TRACEFOLD_EVENT(Leave, on_leave);
  TRACEFOLD_EVENT(BufferFlush, on_flush);
  TRACEFOLD_EVENT(MpiSend, on_send);
  TRACEFOLD_EVENT(MpiRecv, on_receive);
  TRACEFOLD_EVENT(MpiIsend, on_send_start);
  TRACEFOLD_EVENT(MpiIsendComplete, on_send_done);
  TRACEFOLD_EVENT(MpiIrecvRequest, on_receive_start);
  TRACEFOLD_EVENT(MpiIrecv, on_receive_done);
  TRACEFOLD_EVENT(MpiRequestCancelled, on_cancelled);
  TRACEFOLD_EVENT(NonBlockingCollectiveRequest, on_collective_start);
}

}  // namespace

struct RecordPump::Parts {
  OTF2_Reader* reader;
  OTF2_EvtReader* events;
  LocationReading reading;
  EventReader target;

  Parts(OTF2_Reader* archive, OTF2_EvtReader* file, const LocationReading& what, EventSink& sink)
      : reader{archive}, events{file}, reading{what}, target{reading, sink} {}
};

RecordPump::RecordPump(OTF2_Reader* reader, OTF2_EvtReader* events, const LocationReading& reading,
                       EventSink& sink)
    : parts_{std::make_unique<Parts>(reader, events, reading, sink)} {
  const std::unique_ptr<OTF2_EvtReaderCallbacks, decltype(&OTF2_EvtReaderCallbacks_Delete)> callbacks{
      OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete};
  listen_to_all(checked(callbacks.get(), "reading events"));
  check(OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks.get(),
                                         static_cast<RecordListener*>(&parts_->target)),
        "reading events");
}

RecordPump::~RecordPump() = default;

bool RecordPump::pump(std::uint64_t most) {
  std::uint64_t count = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadLocalEvents(parts_->reader, parts_->events, most, &count);
  parts_->target.failure.rethrow();
  check(code, "reading events");
  records_ += count;
  if (count < most) parts_->target.finish();
  return count == most;
}

}  // namespace tracefold::otf2
