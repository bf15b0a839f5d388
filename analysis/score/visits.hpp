#pragma once

#include <filesystem>
#include <vector>

#include "model/profile.hpp"

namespace tracefold {

/// A run's profile, whichever file it came from, and how its visits are spread over the ranks.
struct RunVisits {
  Definitions definitions;
  Profile profile;  ///< Summed over all locations.
  /// By region, then rank, up to the last rank that has any.
  std::vector<std::vector<std::uint64_t>> by_rank;
  std::vector<CartesianDimension> grid{};  ///< Of the first Cartesian communicator.
};

/// `run` is an experiment directory or one of its files.
RunVisits visits_of(const std::filesystem::path& run);

}  // namespace tracefold
