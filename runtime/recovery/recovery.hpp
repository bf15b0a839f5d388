// What can be done with the directory of a run that is not finished.
#pragma once

#include <filesystem>
#include <functional>

#include "format/manifest.hpp"
#include "model/profile.hpp"
#include "model/whereabouts.hpp"

namespace tracefold::journal {

/// Brings this node's part of the journal into the directory, and returns the ranks that it is of. A running
/// job keeps its own files.
RankList gather(const std::filesystem::path& directory);

/// Writes the normal files, and returns the manifest, without regions. The journal stays, so this can be done
/// again. Throws if the job is still running.
Manifest recover(const std::filesystem::path& directory);

/// Whether the directory has results that say all that its journal could.
bool has_results(const std::filesystem::path& directory);
/// Writes what there is so far into `elsewhere`, as the one file that is quickest to make.
void write_preview(const std::filesystem::path& directory, const std::filesystem::path& elsewhere);

using ProfileVisitor =
    std::function<void(const Definitions& run, std::uint32_t location, const Profile& profile)>;
/// Gives what there is so far of each location in turn, and changes nothing. True if the job is running.
bool read_profiles(const std::filesystem::path& directory, const ProfileVisitor& visit);
/// How the warning starts that says so.
inline constexpr std::string_view kStillRunning = "the job is still running";

Whereabouts read_whereabouts(const std::filesystem::path& directory);

}  // namespace tracefold::journal
