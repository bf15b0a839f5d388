// How the forms of counters and gauges are said in OTF2, and where the gauges' samples go.
#pragma once

#include "format/otf2/library.hpp"

namespace tracefold::otf2 {

/// Ends the description of a counter of real numbers. Other tools' have more digits than a counter holds.
inline constexpr std::string_view kRealCounterMark = "(to a millionth)";

Origin::Counter details_of(const MetricForm& form);
/// Of the counter at that position.
Origin::Counter counter_details(const Definitions& definitions, std::size_t counter);
OTF2_MetricMode mode_of(const MetricForm& form);

/// A series of samples is a location of its own, since its times are not those of a thread's events.
struct GaugeTrack {
  OTF2_LocationRef location;
  OTF2_MetricRef metric;  ///< The class of its gauge.
  const Gauge* gauge;
  const Gauge::Series* series;
  std::vector<Gauge::Sample> samples;  ///< Those within the run, on rank 0's clock.

  [[nodiscard]] std::string name() const;
};

std::vector<GaugeTrack> gauge_tracks(const Definitions& definitions);

}  // namespace tracefold::otf2
