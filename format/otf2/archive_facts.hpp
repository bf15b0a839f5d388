// What the anchor file says of the run.
#pragma once

#include "format/otf2/definition_reader.hpp"
#include "format/otf2/library.hpp"

namespace tracefold::otf2 {

void write_facts(OTF2_Archive* archive, const RunFacts& run);

void write_metrics_note(OTF2_Archive* archive, const Metrics& metrics);

/// Sets the run's `complete`, `lacks_messages`, `warnings` and `intrusion`.
void read_facts(OTF2_Reader* reader, ArchiveDefinitions& archive);

}  // namespace tracefold::otf2
