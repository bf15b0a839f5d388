#pragma once

#include "format/otf2/definition_reader.hpp"
#include "model/stream.hpp"

namespace tracefold::otf2 {

/// Gives the sink the records of `events` as balanced events; returns how many records there were.
std::uint64_t read_events(OTF2_Reader* reader, OTF2_EvtReader* events, const ArchiveDefinitions& archive,
                          EventSink& sink);

}  // namespace tracefold::otf2
