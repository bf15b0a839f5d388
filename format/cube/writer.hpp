#pragma once

#include <filesystem>
#include <span>

#include "model/profile.hpp"
#include "model/team.hpp"

namespace tracefold::cube {

/// Collective. `profiles` belong to this rank's locations and use the run's ids. Rank 0 writes the file
/// a few rows at a time, and throws if that fails.
void write(const std::filesystem::path& path, Team& team, const Definitions& definitions,
           std::span<const Profile> profiles);

}  // namespace tracefold::cube
