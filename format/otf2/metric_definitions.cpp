#include "format/otf2/metric_definitions.hpp"

#include <algorithm>
#include <utility>

namespace tracefold::otf2 {
namespace {

void define_counters(DefinitionOutput& out, const Definitions& definitions) {
  std::vector<OTF2_MetricMemberRef> members;
  for (const std::string& name : definitions.counters) {
    const Origin::Counter details = counter_details(definitions, members.size());
    members.push_back(static_cast<OTF2_MetricMemberRef>(members.size()));
    out.write(OTF2_GlobalDefWriter_WriteMetricMember, members.back(), out.string(name),
              out.string(details.description), u8(details.source), OTF2_METRIC_ACCUMULATED_START,
              u8(details.value_type), u8(details.base), static_cast<std::int64_t>(details.exponent),
              out.string(details.unit));
  }
  if (members.empty()) return;
  out.write(OTF2_GlobalDefWriter_WriteMetricClass, kCounterClass, static_cast<std::uint8_t>(members.size()),
            members.data(), OTF2_METRIC_SYNCHRONOUS_STRICT, OTF2_RECORDER_KIND_CPU);
}

void define_annotations(DefinitionOutput& out, const Definitions& definitions,
                        const AnnotationReferences& annotations) {
  auto member = static_cast<OTF2_MetricMemberRef>(definitions.counters.size());
  OTF2_MetricRef metric = annotations.first_metric();
  for (const Label* counter : annotations.counters()) {
    out.write(OTF2_GlobalDefWriter_WriteMetricMember, member, out.string(counter->name), out.string(""),
              OTF2_METRIC_TYPE_USER, metric_mode_of(*counter), value_type_of(*counter), OTF2_BASE_DECIMAL, 0,
              out.string(counter->detail));
    out.write(OTF2_GlobalDefWriter_WriteMetricClass, metric++, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
              OTF2_RECORDER_KIND_CPU);
    ++member;
  }
  OTF2_ParameterRef next = 0;
  for (const Label* parameter : annotations.parameters())
    out.write(OTF2_GlobalDefWriter_WriteParameter, next++, out.string(parameter->name),
              parameter_type_of(*parameter));
}

void define_gauges(DefinitionOutput& out, const Definitions& definitions,
                   std::span<const GaugeTrack> tracks) {
  const Gauge* gauge = nullptr;
  for (const GaugeTrack& track : tracks) {
    out.write(OTF2_GlobalDefWriter_WriteLocation, track.location, out.string(track.name()),
              OTF2_LOCATION_TYPE_METRIC, track.samples.size(), track.series->rank);
    if (std::exchange(gauge, track.gauge) == track.gauge) continue;
    const Origin::Counter details = details_of(gauge->form);
    // Each class after that of the counters has one member.
    const auto member = static_cast<OTF2_MetricMemberRef>(
        track.metric + std::max<std::size_t>(definitions.counters.size(), 1) - 1);
    out.write(OTF2_GlobalDefWriter_WriteMetricMember, member, out.string(gauge->form.name),
              out.string(details.description), u8(details.source), mode_of(gauge->form),
              u8(details.value_type), u8(details.base), gauge->form.exponent, out.string(details.unit));
    out.write(OTF2_GlobalDefWriter_WriteMetricClass, track.metric, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
              OTF2_RECORDER_KIND_ABSTRACT);
  }
}

}  // namespace

void write_metric_definitions(DefinitionOutput& out, const Definitions& definitions,
                              const AnnotationReferences& annotations, std::span<const GaugeTrack> tracks) {
  define_counters(out, definitions);
  define_annotations(out, definitions, annotations);
  define_gauges(out, definitions, tracks);
}

}  // namespace tracefold::otf2
