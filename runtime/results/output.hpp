#pragma once

#include <filesystem>

#include "format/manifest.hpp"
#include "runtime/results/unification.hpp"
#include "runtime/settings.hpp"

namespace tracefold {

struct Unwritten {
  bool any = false;
  std::string explanation;  ///< On rank 0.
};

/// Collective. Writes the files of the chosen modes; one that fails does not stop the others. On rank 0, the
/// run's facts then hold all warnings, of which the one about such a failure has not been said.
Unwritten write_outputs(Team& team, const Settings& settings, const std::filesystem::path& directory,
                        UnifiedRun& run, Warnings& warnings);

/// Gives whatever has the name of a result another name. Returns a sentence about it, or nothing if it is not
/// there.
std::string move_aside(const std::filesystem::path& path);

/// Fills in the hosts, the regions, and the files that are in `directory`.
void describe_results(Manifest& manifest, const Definitions& definitions,
                      const std::filesystem::path& directory);

}  // namespace tracefold
