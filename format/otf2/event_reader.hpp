#pragma once

#include <memory>
#include <set>

#include "format/otf2/event_stream.hpp"

namespace tracefold::otf2 {

/// The writes that a thread started and did not complete, by handle and id. Another of its process may, and
/// the record of a completion does not say whether it read or wrote.
using UnfinishedWrites = std::set<std::pair<OTF2_IoHandleRef, std::uint64_t>>;

struct LocationReading {
  ArchiveDefinitions& archive;  ///< The first reading adds what only the records say.
  std::uint32_t location;
  Detail detail;
  LocationNotes& notes;
  UnfinishedWrites& writes;
};

/// Gives a sink the records of `events` as balanced events.
class RecordPump {
 public:
  RecordPump(OTF2_Reader* reader, OTF2_EvtReader* events, const LocationReading& reading, EventSink& sink);
  RecordPump(const RecordPump&) = delete;
  RecordPump& operator=(const RecordPump&) = delete;
  ~RecordPump();

  /// Reads up to that many records. False once the sink has had the last event.
  bool pump(std::uint64_t most = UINT64_MAX);
  [[nodiscard]] std::uint64_t records() const { return records_; }

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::uint64_t records_ = 0;
};

}  // namespace tracefold::otf2
