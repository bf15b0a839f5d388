#include "format/otf2/metric_forms.hpp"

#include <algorithm>

#include "format/otf2/annotation_records.hpp"
#include "model/metric_values.hpp"

namespace tracefold::otf2 {

Origin::Counter details_of(const MetricForm& form) {
  constexpr std::array kSources{OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_TYPE_PAPI, OTF2_METRIC_TYPE_RUSAGE};
  constexpr std::array kTypes{OTF2_TYPE_INT64, OTF2_TYPE_UINT64, OTF2_TYPE_DOUBLE};
  return {form.description,
          form.unit.empty() ? "#" : form.unit,
          kSources[static_cast<std::size_t>(form.source)],
          kTypes[static_cast<std::size_t>(form.type)],
          form.is_binary ? OTF2_BASE_BINARY : OTF2_BASE_DECIMAL,
          u64(form.exponent)};
}

Origin::Counter counter_details(const Definitions& definitions, std::size_t counter) {
  if (definitions.origin) return definitions.origin->counters[counter];
  const MetricForm* const form = definitions.metrics.form_of(definitions.counters[counter]);
  Origin::Counter details =
      details_of(form != nullptr ? *form : MetricForm{.source = MetricForm::Source::Papi});
  if (details.value_type == OTF2_TYPE_DOUBLE)
    details.description.append(details.description.empty() ? "" : " ").append(kRealCounterMark);
  return details;
}

OTF2_MetricMode mode_of(const MetricForm& form) {
  constexpr std::array<OTF2_MetricMode, MetricForm::kModes> kModes{
      OTF2_METRIC_ACCUMULATED_START, OTF2_METRIC_ACCUMULATED_POINT, OTF2_METRIC_ACCUMULATED_LAST,
      OTF2_METRIC_ACCUMULATED_NEXT,  OTF2_METRIC_ABSOLUTE_POINT,    OTF2_METRIC_ABSOLUTE_LAST,
      OTF2_METRIC_ABSOLUTE_NEXT,     OTF2_METRIC_RELATIVE_POINT,    OTF2_METRIC_RELATIVE_LAST,
      OTF2_METRIC_RELATIVE_NEXT};
  return kModes[static_cast<std::size_t>(form.mode)];
}

std::string GaugeTrack::name() const {
  return gauge->form.name + (series->stride > 1 ? ", 1 sample in " + std::to_string(series->stride) : "");
}

std::vector<GaugeTrack> gauge_tracks(const Definitions& definitions) {
  std::vector<GaugeTrack> tracks;
  // An imported trace has the figures of its gauges at most.
  if (definitions.origin || definitions.metrics.gauges.empty()) return tracks;
  const Nanoseconds begin = definitions.global_begin();
  const Nanoseconds end = definitions.global_end();
  std::vector<std::uint64_t> threads(definitions.processes.size());
  for (const Location& location : definitions.locations) ++threads[location.rank];
  // The classes of gauges follow all others.
  const AnnotationReferences annotations{definitions};
  auto metric = static_cast<OTF2_MetricRef>(annotations.first_metric() + annotations.counters().size());
  for (const Gauge& gauge : definitions.metrics.gauges) {
    const std::size_t before = tracks.size();
    for (const Gauge::Series& series : gauge.series) {
      std::vector<Gauge::Sample> samples = samples_between(definitions, series, begin, end);
      if (!samples.empty())
        tracks.push_back(
            {threads[series.rank]++ << 32U | series.rank, metric, &gauge, &series, std::move(samples)});
    }
    if (tracks.size() > before) ++metric;
  }
  return tracks;
}

}  // namespace tracefold::otf2
