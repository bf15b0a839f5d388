// A run's Metrics, without their samples, as a text for the formats that have room for one: CUBE and OTF2.
#pragma once

#include <string>

#include "model/definitions.hpp"

namespace tracefold {

inline constexpr const char* kMetricsNote = "Metrics";

/// Empty if there is nothing to say. What grows with the number of ranks is left out if it would not fit.
std::string note_on(const Metrics& metrics, std::size_t most_letters = SIZE_MAX);
/// Other tools copy notes into files that they no longer fit; such a note gets a warning instead.
void read_metrics_note(std::string_view note, Definitions& definitions);

}  // namespace tracefold
