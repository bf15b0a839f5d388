#pragma once

#include <filesystem>
#include <functional>

#include "model/profile.hpp"

namespace tracefold::cube {

struct Contents {
  Definitions definitions;               ///< A location's event count is twice its visits.
  Profile profile;                       ///< Summed over all locations.
  std::vector<CartesianDimension> grid;  ///< Of the first Cartesian communicator that Tracefold wrote.
};

/// Is told of the visits of each call path on each thread.
using VisitObserver = std::function<void(std::uint32_t rank, RegionId region, std::uint64_t visits)>;

Contents read(const std::filesystem::path& path, const VisitObserver& observer = {});
Contents parse(ByteSpan file, const VisitObserver& observer = {});

}  // namespace tracefold::cube
