#include "model/metric_values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tracefold {

std::uint64_t real_bits_of(std::int64_t parts) {
  return std::bit_cast<std::uint64_t>(static_cast<double>(parts) / kPartsOfRealCounter);
}

std::int64_t parts_in(std::uint64_t real_bits) {
  const double parts = std::bit_cast<double>(real_bits) * kPartsOfRealCounter;
  if (!(parts >= 0 && parts < 0x1p63)) throw Error{"a counter's value is not a number or out of range"};
  return std::llround(parts);
}

void go_on_with(Metrics& metrics, Metrics later) {
  for (Gauge& gauge : later.gauges) {
    const auto before = std::ranges::find(metrics.gauges, gauge.form, &Gauge::form);
    if (before == metrics.gauges.end()) continue;
    for (std::size_t i = 0; i < std::min(before->series.size(), gauge.series.size()); ++i) {
      std::vector<Gauge::Sample> all = std::move(before->series[i].samples);
      for (const auto& [time, bits] : gauge.series[i].samples)
        all.push_back({all.empty() ? time : std::max(time, all.back().time), bits});
      gauge.series[i].samples = std::move(all);
    }
  }
  metrics = std::move(later);
}

std::vector<Gauge::Sample> samples_between(const Definitions& definitions, const Gauge::Series& series,
                                           Nanoseconds from, Nanoseconds to) {
  std::vector<Gauge::Sample> samples;
  for (const auto& [local, bits] : series.samples) {
    const Nanoseconds time = definitions.processes[series.rank].global_time(local);
    if (time < from || time > to) continue;
    samples.push_back({time, bits});
    from = time;
  }
  return samples;
}

}  // namespace tracefold
