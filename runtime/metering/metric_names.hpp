// The words of TRACEFOLD_METRICS that are not PAPI's or the kernel's events.
#pragma once

#include <string_view>

namespace tracefold {

inline constexpr std::string_view kRusagePrefix = "rusage::";
inline constexpr std::string_view kPerProcessSuffix = "/process";
inline constexpr std::string_view kPluginPrefix = "plugin::";

}  // namespace tracefold
