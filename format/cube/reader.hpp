#pragma once

#include <filesystem>

#include "model/profile.hpp"

namespace tracefold::cube {

struct Contents {
  Definitions definitions;  ///< A location's event count is twice its visits.
  Profile profile;          ///< Summed over all locations.
};

Contents read(const std::filesystem::path& path);

}  // namespace tracefold::cube
