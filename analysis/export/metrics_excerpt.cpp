#include "analysis/export/metrics_excerpt.hpp"

#include "model/metric_values.hpp"

namespace tracefold {

Metrics metrics_within(const Definitions& source, const Selection& selection) {
  const Nanoseconds from = std::max(selection.from, source.global_begin());
  const Nanoseconds to = std::min(selection.to, source.global_end());
  Metrics metrics = source.metrics.without_series();
  if (selection.is_excerpt()) metrics = {.counter_forms = source.metrics.counter_forms};
  for (const Gauge& gauge : source.metrics.gauges) {
    Gauge part{.form = gauge.form};
    for (const Gauge::Series& series : gauge.series) {
      if (selection.has_rank(series.rank))
        part.series.push_back({series.rank, series.stride, samples_between(source, series, from, to)});
    }
    for (const Gauge::Series& series : part.series) {
      for (const Gauge::Sample& sample : series.samples) {
        if (selection.is_excerpt()) part.count_in(sample.bits);
      }
    }
    if (!part.series.empty()) metrics.add(part);
  }
  return metrics;
}

}  // namespace tracefold
