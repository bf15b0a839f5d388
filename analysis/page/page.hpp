// A run as one HTML file that needs nothing else.
#pragma once

#include <filesystem>
#include <optional>

#include "analysis/events/open_trace.hpp"
#include "analysis/export/selection.hpp"

namespace tracefold::page {

/// The files of a run that have something for the page.
struct Sources {
  std::filesystem::path run;
  std::optional<RunFile> folded;
  OpenTrace timed;  ///< Without events unless some trace has timestamps.

  /// A file that is named is taken alone. `for_excerpt` says whether only a part of its time will be shown.
  Sources(std::filesystem::path path, bool for_excerpt);
};

struct Options {
  std::string name;     ///< The run, as the user gave it.
  Selection selection;  ///< For the timeline and the heat map.
  std::vector<std::string> warnings;
};

/// The folder of `path` takes scratch files.
void write(const Sources& sources, const Options& options, const std::filesystem::path& path);

}  // namespace tracefold::page
