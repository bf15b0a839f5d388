#pragma once

#include <map>
#include <vector>

#include "format/otf2/hidden_roots.hpp"
#include "format/otf2/ticks.hpp"
#include "format/otf2/window_records.hpp"
#include "model/stream.hpp"

namespace tracefold::otf2 {

/// What all locations of an archive share.
struct ArchiveContext {
  const Definitions& definitions;
  References references;
  HiddenRoots hidden_roots;
};

/// Turns one location's events into OTF2 records.
class EventWriter final : public EventSink {
 public:
  EventWriter(OTF2_EvtWriter* writer, const ArchiveContext& context, std::uint32_t location);

  void consume(std::span<const Event> events) override;

 private:
  void write_event(const Event& event);
  OTF2_ErrorCode write_foreign(const Event& event);
  template <class Operation, class Write>
  OTF2_ErrorCode write_request(Write write, const Event& event);
  OTF2_ErrorCode write_region_event(const Event& event);
  OTF2_ErrorCode write_operation(const Event& event);
  template <class Message, class Write>
  OTF2_ErrorCode write_message(Write write, const Event& event);
  [[nodiscard]] std::int64_t written_rank(std::int64_t comm, std::int64_t peer) const;
  std::int64_t written_root(const op::Collective& call);
  void write_pause(const Event& event);
  OTF2_ErrorCode write_program_begin(Nanoseconds time);

  OTF2_EvtWriter* writer_;
  const ArchiveContext& context_;
  const Location& location_;
  const Origin::Location* origin_;  ///< Null unless the events were imported.
  TickRate rate_;
  FineTicks fine_ticks_;
  bool is_in_collective_ = false;
  bool skips_leave_ = false;
  WindowRecords windows_;
  std::map<std::int64_t, std::uint64_t> rooted_calls_;      ///< By intercommunicator.
  std::map<std::int64_t, std::int64_t> roots_of_requests_;  ///< Where the root is hidden.
  std::size_t depth_ = 0;
  Nanoseconds last_time_ = 0;
  std::vector<OTF2_Type> counter_types_;
};

}  // namespace tracefold::otf2
