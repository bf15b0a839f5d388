// The TRACEFOLD_* variables. One table gives the parser, `tracefold config` and the manifest.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/filter/filter.hpp"
#include "model/support/bytes.hpp"
#include "model/timing_mode.hpp"
#include "runtime/scorep_variables.hpp"

namespace tracefold {

/// Set by `tracefold run` to the id of the process that it became. Not a setting.
inline constexpr const char* kRunPidVariable = "_TRACEFOLD_RUN_PID";

inline constexpr const char* kFilterVariable = "TRACEFOLD_FILTER";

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
  std::string scratch;  ///< Absolute, or empty.
  TimingMode timing;
  std::size_t folding_memory = 0;  ///< For each thread.
  std::vector<std::string> metrics;
  bool watches_os = false;
  bool records_openmp = false;
  bool records_pthreads = false;
  bool times_mpi_clock = false;
  bool throttles = true;
  std::string filter_path;
  bool records_io = true;
  unsigned samples_per_second = 0;

  std::map<std::string, std::string> as_given;  ///< Every variable's value, or its default.
  std::vector<std::string> warnings;
  ScorepVariables scorep;
  /// For each setting whose value comes from SCOREP_* variables, their names.
  std::map<std::string, std::string, std::less<>> taken_from;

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

// The modes and the timing, which all ranks must share. Journals store these bytes.
Bytes pack_choice(const Settings& settings);
void unpack_choice(ByteSpan bytes, Settings& settings);

/// Nothing if the settings name no file. A relative path starts at `directory`, if that is given.
std::optional<Filter> load_filter(const Settings& settings, const std::filesystem::path& directory = {});

}  // namespace tracefold
