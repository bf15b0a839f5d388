#pragma once

#include <vector>

#include "format/otf2/library.hpp"
#include "model/stream.hpp"

namespace tracefold::otf2 {

/// Turns one location's events into OTF2 records.
class EventWriter final : public EventSink {
 public:
  EventWriter(OTF2_EvtWriter* writer, const Definitions& definitions, const Location& location);

  void consume(std::span<const Event> events) override;

 private:
  OTF2_ErrorCode write_region_event(const Event& event);
  OTF2_ErrorCode write_operation(const Event& event);
  template <class Message, class Write>
  OTF2_ErrorCode write_message(Write write, const Event& event);
  [[nodiscard]] std::int64_t written_rank(std::int64_t comm, std::int64_t peer) const;
  OTF2_ErrorCode write_program_begin(Nanoseconds time);

  OTF2_EvtWriter* writer_;
  const Definitions& definitions_;
  const Location& location_;
  std::size_t depth_ = 0;
  Nanoseconds last_time_ = 0;
  std::vector<OTF2_Type> counter_types_;
};

}  // namespace tracefold::otf2
