// Reads back what an EventLogWriter wrote.
#pragma once

#include "model/stream.hpp"

namespace tracefold {

/// What the ids of a log become as it is read. An id that a list does not reach stays as it is.
struct Renumbering {
  std::span<const RegionId> regions;
  std::span<const SiteId> sites;
  std::span<const CommId> communicators;
};

void read_event_log(BlockSource& source, EventSink& sink, Renumbering renumbering = {});

}  // namespace tracefold
