#pragma once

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

/// Gives the sink the records of `events` as balanced events; returns how many records there were.
std::uint64_t read_events(OTF2_Reader* reader, OTF2_EvtReader* events, const LocationReading& reading,
                          EventSink& sink);

}  // namespace tracefold::otf2
