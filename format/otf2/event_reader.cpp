#include "format/otf2/event_reader.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "format/otf2/callback.hpp"

namespace tracefold::otf2 {
namespace {

std::int64_t i64(std::uint64_t value) { return static_cast<std::int64_t>(value); }

std::int64_t size_from(std::uint64_t bytes) { return bytes == OTF2_UNDEFINED_UINT64 ? 0 : i64(bytes); }

template <class Map>
auto defined(const Map& map, typename Map::key_type reference) {
  const auto found = map.find(reference);
  if (found == map.end()) throw Error{"an event refers to a definition that does not exist"};
  return found->second;
}

class EventReader : public CallbackTarget {
 public:
  EventReader(const ArchiveDefinitions& archive, UnfinishedWrites& earlier_writes, EventSink& sink)
      : archive_{archive}, earlier_writes_{earlier_writes}, batcher_{sink} {}

  void set_time(OTF2_TimeStamp ticks) {
    time_ = std::max(time_, to_nanoseconds(ticks));
    if (!begin_) begin_ = time_;
  }

  void on_program_begin(OTF2_StringRef /*name*/, std::uint32_t /*count*/,
                        const OTF2_StringRef* /*arguments*/) {}
  void on_program_end(std::int64_t /*status*/) {}

  void on_metric(OTF2_MetricRef metric, std::uint8_t size, const OTF2_Type* /*types*/,
                 const OTF2_MetricValue* values) {
    if (metric != archive_.counter_class || size != archive_.definitions.counters.size()) return;
    for (std::size_t i = 0; i < size; ++i) counters_[i] = values[i].signed_int;
    if (stack_.empty()) counter_count_ = size;
  }

  void on_enter(OTF2_RegionRef region) {
    open_program();
    stack_.push_back(defined(archive_.regions, region));
    add_region_event(EventKind::Enter, time_);
  }

  void on_leave(OTF2_RegionRef region) {
    if (stack_.size() < 2 || stack_.back() != defined(archive_.regions, region))
      throw Error{"regions are not properly nested"};
    leave();
  }

  void on_send(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag, std::uint64_t bytes) {
    add(op::Send{comm_id(comm), peer, tag, i64(bytes)});
  }
  void on_receive(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag, std::uint64_t bytes) {
    add(op::Receive{comm_id(comm), peer, tag, i64(bytes), op::kUnknown, op::kUnknown});
  }
  void on_send_start(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag, std::uint64_t bytes,
                     std::uint64_t request) {
    add(op::SendStart{comm_id(comm), peer, tag, i64(bytes), i64(request)});
  }
  void on_receive_done(std::uint32_t peer, OTF2_CommRef comm, std::uint32_t tag, std::uint64_t bytes,
                       std::uint64_t request) {
    add(op::ReceiveDone{comm_id(comm), peer, tag, i64(bytes), i64(request)});
  }
  void on_send_done(std::uint64_t request) { add(op::SendDone{i64(request)}); }
  void on_receive_start(std::uint64_t request) {
    add(op::ReceiveStart{op::kUnknown, op::kUnknown, op::kUnknown, op::kUnknown, i64(request)});
  }
  void on_cancelled(std::uint64_t request) { add(op::Cancelled{i64(request)}); }

  void on_collective(OTF2_CollectiveOp operation, OTF2_CommRef comm, std::uint32_t root, std::uint64_t sent,
                     std::uint64_t received) {
    const auto* known = std::ranges::find(kCollectiveCodes, operation);
    if (known == kCollectiveCodes.end()) return;
    add(op::Collective{comm_id(comm), root_from_code(root),
                       static_cast<op::CollectiveKind>(known - kCollectiveCodes.begin()), i64(sent),
                       i64(received), op::kUnknown, op::kUnknown, op::kUnknown, op::kUnknown});
  }

  void on_collective_done(OTF2_CollectiveOp operation, OTF2_CommRef comm, std::uint32_t root,
                          std::uint64_t sent, std::uint64_t received, std::uint64_t request) {
    const auto* known = std::ranges::find(kCollectiveCodes, operation);
    if (known == kCollectiveCodes.end()) return;
    add(op::CollectiveDone{comm_id(comm), root_from_code(root),
                           static_cast<op::CollectiveKind>(known - kCollectiveCodes.begin()), i64(sent),
                           i64(received), i64(request)});
  }

  void on_flush(OTF2_TimeStamp stop) {
    pause_ += std::max(to_nanoseconds(stop), time_) - time_;
    pause_is_last_ = time_ > last_event_;
  }

  void on_window_create(OTF2_RmaWinRef window) {
    const CommId id = defined(archive_.windows, window);
    add(op::WindowCreate{parent_of(id), id, op::kUnknown, op::kUnknown});
  }
  void on_window_free(OTF2_RmaWinRef window) {
    add(op::WindowFree{defined(archive_.windows, window), op::kUnknown});
  }
  void on_put(OTF2_RmaWinRef window, std::uint32_t peer, std::uint64_t bytes, std::uint64_t /*id*/) {
    add_access(window, peer, op::AccessKind::Put, bytes, 0);
  }
  void on_get(OTF2_RmaWinRef window, std::uint32_t peer, std::uint64_t bytes, std::uint64_t /*id*/) {
    add_access(window, peer, op::AccessKind::Get, 0, bytes);
  }
  void on_atomic(OTF2_RmaWinRef window, std::uint32_t peer, OTF2_RmaAtomicType type, std::uint64_t sent,
                 std::uint64_t received, std::uint64_t /*id*/) {
    op::AccessKind kind = op::AccessKind::GetAccumulate;
    if (type == OTF2_RMA_ATOMIC_TYPE_ACCUMULATE) kind = op::AccessKind::Accumulate;
    if (type == OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP) kind = op::AccessKind::CompareAndSwap;
    add_access(window, peer, kind, sent, received);
  }

  void on_file_open(OTF2_IoHandleRef handle, OTF2_IoAccessMode /*mode*/, OTF2_IoCreationFlag /*creation*/,
                    OTF2_IoStatusFlag /*status*/) {
    const CommId id = defined(archive_.files, handle);
    add(op::FileOpen{parent_of(id), id, op::kUnknown});
  }
  void on_file_close(OTF2_IoHandleRef handle) { add(op::FileClose{defined(archive_.files, handle)}); }
  void on_file_start(OTF2_IoHandleRef handle, OTF2_IoOperationMode mode, OTF2_IoOperationFlag flags,
                     std::uint64_t bytes, std::uint64_t request) {
    const bool writes = mode != OTF2_IO_OPERATION_MODE_READ;
    if (writes) writes_.emplace(handle, request);
    add(op::FileStart{defined(archive_.files, handle), writes ? 1 : 0,
                      (flags & OTF2_IO_OPERATION_FLAG_COLLECTIVE) != 0 ? 1 : 0,
                      (flags & OTF2_IO_OPERATION_FLAG_NON_BLOCKING) == 0 ? 1 : 0, op::kUnknown,
                      size_from(bytes), i64(request)});
  }
  void on_file_done(OTF2_IoHandleRef handle, std::uint64_t bytes, std::uint64_t request) {
    const bool writes = writes_.erase({handle, request}) > 0 || earlier_writes_.contains({handle, request});
    add(op::FileDone{defined(archive_.files, handle), writes ? 1 : 0, size_from(bytes), i64(request)});
  }

  void finish() {
    earlier_writes_.merge(writes_);
    open_program();
    while (!stack_.empty()) leave();
    batcher_.flush();
  }

 private:
  [[nodiscard]] Nanoseconds to_nanoseconds(OTF2_TimeStamp ticks) const {
    __extension__ using Wide = unsigned __int128;
    return static_cast<Nanoseconds>(Wide{ticks} * 1'000'000'000U / archive_.ticks_per_second);
  }

  void pass_on(Event event) {
    if (pause_ != 0 && event.time > begin_) {
      event.pause = static_cast<std::uint32_t>(
          std::min<Nanoseconds>({std::exchange(pause_, 0), event.time - last_event_, UINT32_MAX}));
      event.pause_is_last = event.pause != 0 && pause_is_last_;
    }
    last_event_ = event.time;
    batcher_.add(event);
  }

  void add_access(OTF2_RmaWinRef window, std::uint32_t peer, op::AccessKind kind, std::uint64_t sent,
                  std::uint64_t received) {
    add(op::RemoteAccess{defined(archive_.windows, window), peer, kind, i64(sent), i64(received),
                         op::kUnknown});
  }

  [[nodiscard]] std::int64_t parent_of(CommId id) const {
    const CommId parent = archive_.definitions.communicators[id].parent;
    return parent == kNone ? op::kNoComm : parent;
  }

  /// Put off until the first region, because only that has counters to start the program with.
  void open_program() {
    if (!stack_.empty()) return;
    stack_.push_back(archive_.program);
    add_region_event(EventKind::Enter, begin_.value_or(0));
  }

  void leave() {
    add_region_event(EventKind::Leave, time_);
    stack_.pop_back();
  }

  void add_region_event(EventKind kind, Nanoseconds time) {
    pass_on({.time = time,
             .data = counters_.data(),
             .region = stack_.back(),
             .kind = kind,
             .size = counter_count_});
  }

  template <class Operation>
  void add(const Operation& operation) {
    open_program();
    const auto fields = fields_of(operation);
    pass_on({.time = time_, .data = fields.data(), .kind = Operation::kKind, .size = fields.size()});
  }

  [[nodiscard]] std::int64_t comm_id(OTF2_CommRef comm) const {
    return defined(archive_.communicators, comm);
  }

  const ArchiveDefinitions& archive_;
  UnfinishedWrites& earlier_writes_;
  UnfinishedWrites writes_;
  EventBatcher batcher_;
  Nanoseconds last_event_ = 0;
  Nanoseconds pause_ = 0;
  bool pause_is_last_ = false;
  std::optional<Nanoseconds> begin_;
  Nanoseconds time_ = 0;
  std::vector<RegionId> stack_;
  std::array<std::int64_t, kMaxValues> counters_{};
  std::uint8_t counter_count_ = 0;
};

}  // namespace

std::uint64_t read_events(OTF2_Reader* reader, OTF2_EvtReader* events, const ArchiveDefinitions& archive,
                          UnfinishedWrites& writes, EventSink& sink) {
  const std::unique_ptr<OTF2_EvtReaderCallbacks, decltype(&OTF2_EvtReaderCallbacks_Delete)> owner{
      OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete};
  OTF2_EvtReaderCallbacks* callbacks = checked(owner.get(), "reading events");
  using Self = EventReader;
  OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, Callback<&Self::on_program_begin>::for_event);
  OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, Callback<&Self::on_program_end>::for_event);
  OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, Callback<&Self::on_metric>::for_event);
  OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, Callback<&Self::on_enter>::for_event);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, Callback<&Self::on_leave>::for_event);
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, Callback<&Self::on_send>::for_event);
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, Callback<&Self::on_receive>::for_event);
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, Callback<&Self::on_send_start>::for_event);
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, Callback<&Self::on_send_done>::for_event);
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, Callback<&Self::on_receive_start>::for_event);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, Callback<&Self::on_receive_done>::for_event);
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, Callback<&Self::on_cancelled>::for_event);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, Callback<&Self::on_collective>::for_event);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
      callbacks, Callback<&Self::on_collective_done>::for_event);
  OTF2_EvtReaderCallbacks_SetBufferFlushCallback(callbacks, Callback<&Self::on_flush>::for_event);
  OTF2_EvtReaderCallbacks_SetRmaWinCreateCallback(callbacks, Callback<&Self::on_window_create>::for_event);
  OTF2_EvtReaderCallbacks_SetRmaWinDestroyCallback(callbacks, Callback<&Self::on_window_free>::for_event);
  OTF2_EvtReaderCallbacks_SetRmaPutCallback(callbacks, Callback<&Self::on_put>::for_event);
  OTF2_EvtReaderCallbacks_SetRmaGetCallback(callbacks, Callback<&Self::on_get>::for_event);
  OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(callbacks, Callback<&Self::on_atomic>::for_event);
  OTF2_EvtReaderCallbacks_SetIoCreateHandleCallback(callbacks, Callback<&Self::on_file_open>::for_event);
  OTF2_EvtReaderCallbacks_SetIoDestroyHandleCallback(callbacks, Callback<&Self::on_file_close>::for_event);
  OTF2_EvtReaderCallbacks_SetIoOperationBeginCallback(callbacks, Callback<&Self::on_file_start>::for_event);
  OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback(callbacks, Callback<&Self::on_file_done>::for_event);

  EventReader target{archive, writes, sink};
  check(OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, &target), "reading events");
  std::uint64_t records = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalEvents(reader, events, &records);
  target.failure.rethrow();
  check(code, "reading events");
  target.finish();
  return records;
}

}  // namespace tracefold::otf2
