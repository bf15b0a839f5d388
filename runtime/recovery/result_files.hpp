// Puts a recovered run's files into its directory, beside what the job or the user has put there.
#pragma once

#include <filesystem>
#include <vector>

#include "runtime/recovery/recovered_run.hpp"

namespace tracefold::journal {

/// Of the job's modes, the files that it has written itself and that are whole.
std::vector<FileKind> files_of_job(const std::filesystem::path& directory);

/// Writes the others, and the manifest. Throws, and changes nothing, if an earlier recovery has found more
/// events.
Manifest write_results(RecoveredRun& run, const std::filesystem::path& directory);

/// Whether a recovery has written all files.
bool is_recovered(const std::filesystem::path& directory);

}  // namespace tracefold::journal
