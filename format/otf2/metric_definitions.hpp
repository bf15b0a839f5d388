#pragma once

#include "format/otf2/annotation_records.hpp"
#include "format/otf2/definition_output.hpp"
#include "format/otf2/metric_forms.hpp"

namespace tracefold::otf2 {

/// Those of the counters, the program's own counters and parameters, and the gauges with their locations.
void write_metric_definitions(DefinitionOutput& out, const Definitions& definitions,
                              const AnnotationReferences& annotations, std::span<const GaugeTrack> tracks);

}  // namespace tracefold::otf2
