// The TRACEFOLD_* variables. One table gives the parser, `tracefold config` and the manifest.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/timing_mode.hpp"

namespace tracefold {

/// Set by `tracefold run` to the id of the process that it became. Not a setting.
inline constexpr const char* kRunPidVariable = "_TRACEFOLD_RUN_PID";

struct Modes {
  bool profile = false;
  bool trace = false;
  bool folded = false;

  [[nodiscard]] bool any() const { return profile || trace || folded; }
  bool operator==(const Modes&) const = default;
};

struct Settings {
  Modes modes;
  std::string directory;
  TimingMode timing;
  std::size_t folding_memory = 0;  ///< For each thread.
  std::vector<std::string> metrics;
  bool times_mpi_clock = false;
  bool throttles = true;

  std::map<std::string, std::string> as_given;  ///< Every variable's value, or its default.
  std::vector<std::string> warnings;

  /// Whether every event has to be kept until the end of the run.
  [[nodiscard]] bool keeps_events() const { return modes.trace || (modes.folded && timing.keeps_timestamps); }
};

struct SettingDescription {
  std::string_view name;
  std::string_view fallback;
  std::string_view accepted;
  std::string_view help;
  bool (*parse)(std::string_view value, Settings& settings);
};

std::span<const SettingDescription> setting_descriptions();

/// `environment` is a null-terminated list of NAME=value. A bad value throws an Error that lists the good
/// ones.
Settings load_settings(const char* const* environment);

}  // namespace tracefold
