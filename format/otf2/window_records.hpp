#pragma once

#include <map>
#include <tuple>

#include "format/otf2/references.hpp"

namespace tracefold::otf2 {

/// Writes one location's one-sided operations. Accesses of one kind to one target share a matching id
/// until a synchronization completes them.
class WindowRecords {
 public:
  WindowRecords(OTF2_EvtWriter* writer, const References& references)
      : writer_{writer}, references_{references} {}

  /// `call_start` is where a collective's first record goes.
  void write(const Event& event, Nanoseconds call_start);

 private:
  struct Pending {
    std::uint64_t id = 0;
    bool is_done_locally = false;
  };

  template <class... Parameters>
  void record(OTF2_ErrorCode (*function)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp, Parameters...),
              std::type_identity_t<Parameters>... arguments) {
    check(function(writer_, nullptr, time_, arguments...), "writing an event");
  }
  void write_access(const op::RemoteAccess& access);
  void write_sync(const op::WindowSync& sync, Nanoseconds call_start);
  void complete(const op::WindowSync& sync, bool at_targets);
  void begin_collective(Nanoseconds time);
  void end_collective(OTF2_CollectiveOp operation, OTF2_RmaSyncLevel level, std::int64_t window);

  OTF2_EvtWriter* writer_;
  const References& references_;
  Nanoseconds time_ = 0;
  std::uint64_t shared_ids_ = 0;
  /// By window, target and kind.
  std::map<std::tuple<std::int64_t, std::int64_t, op::AccessKind>, Pending> pending_;
};

}  // namespace tracefold::otf2
