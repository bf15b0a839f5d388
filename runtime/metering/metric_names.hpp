// The words of TRACEFOLD_METRICS that are not PAPI's or the kernel's events.
#pragma once

#include <string>
#include <string_view>

#include "runtime/scorep_variables.hpp"

namespace tracefold {

inline constexpr std::string_view kRusagePrefix = "rusage::";
inline constexpr std::string_view kPerProcessSuffix = "/process";
inline constexpr std::string_view kPluginPrefix = "plugin::";

// From Score-P's variables.
std::string translate_rusage(const ScorepVariables& variables);
std::string translate_perf(const ScorepVariables& variables);
std::string translate_plugins(const ScorepVariables& variables);

}  // namespace tracefold
