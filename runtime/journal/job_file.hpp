// What all ranks of a job have in common. While this file is there, the run is not finished.
#pragma once

#include <filesystem>

#include "format/manifest.hpp"
#include "runtime/journal/process_identity.hpp"
#include "runtime/settings.hpp"

namespace tracefold::journal {

struct Job {
  std::uint64_t id = 0;
  ProcessIdentity owner;  ///< Rank 0.
  /// Of the settings, only those that recovery needs: modes, timing, folding memory, scratch and filter path.
  Settings settings;
  std::string filter_text;
  Manifest manifest;  ///< As at the start, and without regions.
};

inline constexpr std::size_t kMostRanks = std::size_t{1} << 22U;

/// These take the experiment directory.
std::filesystem::path job_path(const std::filesystem::path& directory);
void write_job(const std::filesystem::path& directory, const Job& job);
Job read_job(const std::filesystem::path& directory);
/// Whether another process has taken the directory for its results, and is still at work.
bool is_in_use(const std::filesystem::path& directory);

}  // namespace tracefold::journal
