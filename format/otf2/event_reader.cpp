#include "format/otf2/event_reader.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "format/otf2/callback.hpp"

namespace tracefold::otf2 {
namespace {

std::int64_t i64(std::uint64_t value) { return static_cast<std::int64_t>(value); }

template <class Map>
auto defined(const Map& map, typename Map::key_type reference) {
  const auto found = map.find(reference);
  if (found == map.end()) throw Error{"an event refers to a definition that does not exist"};
  return found->second;
}

class EventReader : public CallbackTarget {
 public:
  EventReader(const ArchiveDefinitions& archive, EventSink& sink) : archive_{archive}, batcher_{sink} {}

  void set_time(OTF2_TimeStamp ticks) {
    __extension__ using Wide = unsigned __int128;
    time_ =
        std::max(time_, static_cast<Nanoseconds>(Wide{ticks} * 1'000'000'000U / archive_.ticks_per_second));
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

  void finish() {
    open_program();
    while (!stack_.empty()) leave();
    batcher_.flush();
  }

 private:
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
    batcher_.add({.time = time,
                  .data = counters_.data(),
                  .region = stack_.back(),
                  .kind = kind,
                  .size = counter_count_});
  }

  template <class Operation>
  void add(const Operation& operation) {
    open_program();
    const auto fields = fields_of(operation);
    batcher_.add({.time = time_, .data = fields.data(), .kind = Operation::kKind, .size = fields.size()});
  }

  [[nodiscard]] std::int64_t comm_id(OTF2_CommRef comm) const {
    return defined(archive_.communicators, comm);
  }

  const ArchiveDefinitions& archive_;
  EventBatcher batcher_;
  std::optional<Nanoseconds> begin_;
  Nanoseconds time_ = 0;
  std::vector<RegionId> stack_;
  std::array<std::int64_t, kMaxValues> counters_{};
  std::uint8_t counter_count_ = 0;
};

}  // namespace

std::uint64_t read_events(OTF2_Reader* reader, OTF2_EvtReader* events, const ArchiveDefinitions& archive,
                          EventSink& sink) {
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

  EventReader target{archive, sink};
  check(OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, &target), "reading events");
  std::uint64_t records = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalEvents(reader, events, &records);
  target.failure.rethrow();
  check(code, "reading events");
  target.finish();
  return records;
}

}  // namespace tracefold::otf2
