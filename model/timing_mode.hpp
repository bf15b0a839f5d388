#pragma once

#include <string>

#include "model/event.hpp"

namespace tracefold {

/// What `trace.tfold` keeps of time.
struct TimingMode {
  bool keeps_timestamps = false;
  Nanoseconds bound = 0;  ///< How far a kept timestamp may be from the true one.
  bool operator==(const TimingMode&) const = default;
};

inline std::string to_string(TimingMode timing) {
  if (!timing.keeps_timestamps) return "histogram";
  return timing.bound == 0 ? "exact" : std::to_string(timing.bound) + "ns";
}

}  // namespace tracefold
