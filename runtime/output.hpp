#pragma once

#include <filesystem>

#include "runtime/settings.hpp"
#include "runtime/unification.hpp"

namespace tracefold {

/// Collective. Writes the files of the chosen modes; one that fails becomes a warning and does not stop
/// the others. On rank 0, the run's facts then hold all warnings.
void write_outputs(Team& team, const Settings& settings, const std::filesystem::path& directory,
                   UnifiedRun& run, Warnings& warnings);

}  // namespace tracefold
