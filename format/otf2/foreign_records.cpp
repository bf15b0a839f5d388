#include "format/otf2/foreign_records.hpp"

#include <utility>

namespace tracefold::otf2 {
namespace {

struct RecordKind {
  std::int64_t record;
  /// A letter for each argument: communicator, window, group, I/O handle, path, I/O paradigm, team, region,
  /// stop time, or '.' for a plain number.
  std::string_view arguments;
  void (*listen)(OTF2_EvtReaderCallbacks*);
  OTF2_ErrorCode (*write)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp, const RecordArguments&);
};

template <class Tell>
OTF2_CallbackCode tell_listener(void* user, OTF2_TimeStamp ticks, const OTF2_AttributeList* attributes,
                                Tell tell) {
  RecordListener& listener = *static_cast<RecordListener*>(user);
  listener.failure.attempt([&] {
    listener.begin_record(ticks, attributes);
    tell(listener);
  });
  return listener.failure ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

template <std::int64_t Record, class... Arguments>
OTF2_CallbackCode pass_on(OTF2_LocationRef /*location*/, OTF2_TimeStamp ticks, std::uint64_t /*position*/,
                          void* user, OTF2_AttributeList* attributes, Arguments... arguments) {
  return tell_listener(user, ticks, attributes, [&](RecordListener& listener) {
    listener.on_record(Record, {static_cast<std::uint64_t>(arguments)...});
  });
}

template <class... Arguments>
OTF2_ErrorCode call_writer(OTF2_ErrorCode (*write)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp,
                                                   Arguments...),
                           OTF2_EvtWriter* writer, OTF2_AttributeList* attributes, OTF2_TimeStamp ticks,
                           const RecordArguments& arguments) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return write(writer, attributes, ticks, static_cast<Arguments>(arguments[Index])...);
  }
  (std::index_sequence_for<Arguments...>{});
}

template <std::int64_t Record, auto Listen, auto Write>
constexpr RecordKind record_kind(std::string_view letters) {
  return {Record, letters, [](OTF2_EvtReaderCallbacks* callbacks) { Listen(callbacks, pass_on<Record>); },
          [](OTF2_EvtWriter* writer, OTF2_AttributeList* attributes, OTF2_TimeStamp ticks,
             const RecordArguments& arguments) {
            return call_writer(Write, writer, attributes, ticks, arguments);
          }};
}

#define TRACEFOLD_RECORD(Name, word, letters) \
  record_kind<op::foreign(word), OTF2_EvtReaderCallbacks_Set##Name##Callback, OTF2_EvtWriter_##Name>(letters)

constexpr std::array kRecordKinds{
    TRACEFOLD_RECORD(Leave, "leave", "r"),
    TRACEFOLD_RECORD(BufferFlush, "buffer_flush", "s"),
    TRACEFOLD_RECORD(MeasurementOnOff, "measurement_on_off", "."),
    TRACEFOLD_RECORD(MpiRequestTest, "mpi_request_test", "."),
    TRACEFOLD_RECORD(MpiCollectiveBegin, "mpi_collective_begin", ""),
    TRACEFOLD_RECORD(MpiCollectiveEnd, "mpi_collective_end", ".c..."),
    TRACEFOLD_RECORD(NonBlockingCollectiveComplete, "non_blocking_collective_complete", ".c...."),
    TRACEFOLD_RECORD(CommCreate, "comm_create", "c"),
    TRACEFOLD_RECORD(CommDestroy, "comm_destroy", "c"),
    TRACEFOLD_RECORD(RmaWinCreate, "rma_win_create", "w"),
    TRACEFOLD_RECORD(RmaWinDestroy, "rma_win_destroy", "w"),
    TRACEFOLD_RECORD(RmaCollectiveBegin, "rma_collective_begin", ""),
    TRACEFOLD_RECORD(RmaCollectiveEnd, "rma_collective_end", "..w..."),
    TRACEFOLD_RECORD(RmaGroupSync, "rma_group_sync", ".wg"),
    TRACEFOLD_RECORD(RmaRequestLock, "rma_request_lock", "w..."),
    TRACEFOLD_RECORD(RmaAcquireLock, "rma_acquire_lock", "w..."),
    TRACEFOLD_RECORD(RmaTryLock, "rma_try_lock", "w..."),
    TRACEFOLD_RECORD(RmaReleaseLock, "rma_release_lock", "w.."),
    TRACEFOLD_RECORD(RmaSync, "rma_sync", "w.."),
    TRACEFOLD_RECORD(RmaWaitChange, "rma_wait_change", "w"),
    TRACEFOLD_RECORD(RmaPut, "rma_put", "w..."),
    TRACEFOLD_RECORD(RmaGet, "rma_get", "w..."),
    TRACEFOLD_RECORD(RmaAtomic, "rma_atomic", "w....."),
    TRACEFOLD_RECORD(RmaOpCompleteBlocking, "rma_op_complete_blocking", "w."),
    TRACEFOLD_RECORD(RmaOpCompleteNonBlocking, "rma_op_complete_non_blocking", "w."),
    TRACEFOLD_RECORD(RmaOpTest, "rma_op_test", "w."),
    TRACEFOLD_RECORD(RmaOpCompleteRemote, "rma_op_complete_remote", "w."),
    TRACEFOLD_RECORD(ThreadFork, "thread_fork", ".."),
    TRACEFOLD_RECORD(ThreadJoin, "thread_join", "."),
    TRACEFOLD_RECORD(ThreadTeamBegin, "thread_team_begin", "t"),
    TRACEFOLD_RECORD(ThreadTeamEnd, "thread_team_end", "t"),
    TRACEFOLD_RECORD(ThreadAcquireLock, "thread_acquire_lock", "..."),
    TRACEFOLD_RECORD(ThreadReleaseLock, "thread_release_lock", "..."),
    TRACEFOLD_RECORD(ThreadTaskCreate, "thread_task_create", "t.."),
    TRACEFOLD_RECORD(ThreadTaskSwitch, "thread_task_switch", "t.."),
    TRACEFOLD_RECORD(ThreadTaskComplete, "thread_task_complete", "t.."),
    TRACEFOLD_RECORD(ThreadCreate, "thread_create", "t."),
    TRACEFOLD_RECORD(ThreadBegin, "thread_begin", "t."),
    TRACEFOLD_RECORD(ThreadWait, "thread_wait", "t."),
    TRACEFOLD_RECORD(ThreadEnd, "thread_end", "t."),
    TRACEFOLD_RECORD(IoCreateHandle, "io_create_handle", "h..."),
    TRACEFOLD_RECORD(IoDestroyHandle, "io_destroy_handle", "h"),
    TRACEFOLD_RECORD(IoDuplicateHandle, "io_duplicate_handle", "hh."),
    TRACEFOLD_RECORD(IoSeek, "io_seek", "h..."),
    TRACEFOLD_RECORD(IoChangeStatusFlags, "io_change_status_flags", "h."),
    TRACEFOLD_RECORD(IoDeleteFile, "io_delete_file", "ip"),
    TRACEFOLD_RECORD(IoOperationBegin, "io_operation_begin", "h...."),
    TRACEFOLD_RECORD(IoOperationTest, "io_operation_test", "h."),
    TRACEFOLD_RECORD(IoOperationIssued, "io_operation_issued", "h."),
    TRACEFOLD_RECORD(IoOperationComplete, "io_operation_complete", "h.."),
    TRACEFOLD_RECORD(IoOperationCancelled, "io_operation_cancelled", "h."),
    TRACEFOLD_RECORD(IoAcquireLock, "io_acquire_lock", "h."),
    TRACEFOLD_RECORD(IoReleaseLock, "io_release_lock", "h."),
    TRACEFOLD_RECORD(IoTryLock, "io_try_lock", "h."),
};
static_assert(kRecordKinds.size() + 1 == op::kForeignWords.size() &&
              std::ranges::is_sorted(kRecordKinds, {}, &RecordKind::record));

const RecordKind& kind_of(std::int64_t record) {
  if (u64(record) - 1 >= kRecordKinds.size()) throw Error{"an imported record is of no known kind"};
  return kRecordKinds[u64(record) - 1];
}

bool is_in_communicator_list(char letter) {
  return std::string_view{"cwghp"}.find(letter) != std::string_view::npos;
}

std::optional<std::int64_t> model_value(char letter, std::uint64_t argument, ArchiveDefinitions& archive) {
  const auto reference = static_cast<std::uint32_t>(argument);
  const auto among = [reference](const auto& ids) -> std::optional<std::int64_t> {
    const auto found = ids.find(reference);
    if (found == ids.end()) return std::nullopt;
    return found->second;
  };
  switch (letter) {
    case 'c': return among(archive.communicators);
    case 'w': return among(archive.windows);
    case 'h': return among(archive.files);
    case 'p': return among(archive.files_by_path);
    case 'i': return among(archive.io_paradigms);
    case 'r': return among(archive.regions);
    case 't': return reference == OTF2_UNDEFINED_COMM ? op::kNoComm : among(archive.teams);
    case 'g': archive.use_as_partners(reference); return among(archive.partners);
    default: return static_cast<std::int64_t>(argument);
  }
}

}  // namespace

#define TRACEFOLD_LOST(Name, word)                                                                          \
  OTF2_EvtReaderCallbacks_Set##Name##Callback(                                                              \
      callbacks,                                                                                            \
      [](OTF2_LocationRef, OTF2_TimeStamp ticks, std::uint64_t, void* user, OTF2_AttributeList*, auto...) { \
        return tell_listener(user, ticks, nullptr,                                                          \
                             [](RecordListener& listener) { listener.on_lost_record(word); });              \
      })

void listen_to_other_records(OTF2_EvtReaderCallbacks* callbacks) {
  for (const RecordKind& kind : kRecordKinds) kind.listen(callbacks);
  TRACEFOLD_LOST(CallingContextEnter, "CALLING_CONTEXT_ENTER");
  TRACEFOLD_LOST(CallingContextLeave, "CALLING_CONTEXT_LEAVE");
  TRACEFOLD_LOST(CallingContextSample, "CALLING_CONTEXT_SAMPLE");
  TRACEFOLD_LOST(OmpAcquireLock, "OMP_ACQUIRE_LOCK");
  TRACEFOLD_LOST(OmpFork, "OMP_FORK");
  TRACEFOLD_LOST(OmpJoin, "OMP_JOIN");
  TRACEFOLD_LOST(OmpReleaseLock, "OMP_RELEASE_LOCK");
  TRACEFOLD_LOST(OmpTaskComplete, "OMP_TASK_COMPLETE");
  TRACEFOLD_LOST(OmpTaskCreate, "OMP_TASK_CREATE");
  TRACEFOLD_LOST(OmpTaskSwitch, "OMP_TASK_SWITCH");
  TRACEFOLD_LOST(Unknown, "UNKNOWN");
}

std::optional<op::Foreign> foreign_record(std::int64_t record, const RecordArguments& arguments,
                                          ArchiveDefinitions& archive) {
  op::Foreign foreign{op::kUnknown, op::kUnknown, record, {}};
  foreign.values.fill(op::kUnknown);
  const std::uint64_t* argument = arguments.data();
  std::int64_t* next_value = foreign.values.data();
  for (const char letter : kind_of(record).arguments) {
    const std::optional<std::int64_t> value = model_value(letter, *argument++, archive);
    if (!value) return std::nullopt;
    if (is_in_communicator_list(letter)) {
      (foreign.comm == op::kUnknown ? foreign.comm : foreign.other) = *value;
    } else {
      *next_value++ = *value;
    }
  }
  return foreign;
}

OTF2_ErrorCode write_foreign_record(OTF2_EvtWriter* writer, const References& references,
                                    OTF2_TimeStamp ticks, const op::Foreign& foreign) {
  const RecordKind& kind = kind_of(foreign.record);
  RecordArguments arguments{};
  std::uint64_t* argument = arguments.data();
  const std::int64_t* next_value = foreign.values.data();
  std::int64_t next_id = foreign.comm;
  for (const char letter : kind.arguments) {
    const std::int64_t value =
        is_in_communicator_list(letter) ? std::exchange(next_id, foreign.other) : *next_value++;
    switch (letter) {
      case 'c':
      case 'w':
      case 'h': *argument++ = references[value].own; break;
      case 'g': *argument++ = references[value].group; break;
      case 'p': *argument++ = references[value].path; break;
      case 't': *argument++ = value == op::kNoComm ? OTF2_UNDEFINED_COMM : references.team(u64(value)); break;
      case 's': *argument++ = ticks + u64(value); break;
      default: *argument++ = u64(value);
    }
  }
  AttributeList attributes{nullptr, OTF2_AttributeList_Delete};
  if (foreign.record == op::foreign("io_operation_begin") && foreign.values[kOffsetValue] != op::kUnknown)
    attributes = attribute_list(kOffsetAttribute, u64(foreign.values[kOffsetValue]));
  return kind.write(writer, attributes.get(), ticks, arguments);
}

}  // namespace tracefold::otf2
