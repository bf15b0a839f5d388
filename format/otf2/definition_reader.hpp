#pragma once

#include <unordered_map>
#include <vector>

#include "format/otf2/library.hpp"

namespace tracefold::otf2 {

/// An archive's global definitions, and what its references mean in the model.
struct ArchiveDefinitions {
  Definitions definitions;  ///< Without the locations' times and event counts.
  std::uint64_t ticks_per_second = 1;
  RegionId program = kNone;
  std::vector<OTF2_LocationRef> location_refs;
  std::vector<std::uint64_t> record_counts;
  std::unordered_map<OTF2_RegionRef, RegionId> regions;
  std::unordered_map<OTF2_CommRef, CommId> communicators;
  std::unordered_map<OTF2_RmaWinRef, CommId> windows;
  std::unordered_map<OTF2_IoHandleRef, CommId> files;
  OTF2_MetricRef counter_class = OTF2_UNDEFINED_METRIC;
};

ArchiveDefinitions read_global_definitions(OTF2_Reader* reader);

}  // namespace tracefold::otf2
