// The marks that a program sets between its steps and phases. Each is an empty visit of a user region, so
// that every format holds it and every viewer shows it.
#pragma once

#include <string_view>

namespace tracefold {

inline constexpr std::string_view kProgressMarker = "tracefold_progress";
/// The phase's name follows.
inline constexpr std::string_view kPhaseMarker = "tracefold_phase: ";

/// The user region that has the time during which the program had turned recording off.
inline constexpr std::string_view kOffRegion = "MEASUREMENT OFF";
inline constexpr std::string_view kOffWarning =
    "the program turned recording off around some of its MPI calls";

constexpr bool is_marker(std::string_view region) {
  return region == kProgressMarker || region.starts_with(kPhaseMarker);
}

}  // namespace tracefold
