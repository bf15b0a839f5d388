#pragma once

#include <filesystem>
#include <span>

#include "format/cube/layout.hpp"
#include "model/profile.hpp"
#include "model/team.hpp"

namespace tracefold::cube {

/// Collective. `profiles` belong to this rank's locations and use the run's ids. Rank 0 writes the file
/// a few rows at a time, and throws if that fails.
void write(const std::filesystem::path& path, Team& team, const Definitions& definitions,
           std::span<const Profile> profiles);

struct Value {
  PathId path = 0;
  std::uint32_t location = 0;
  double value = 0;
};

/// For metrics of which most values are 0. `values` is by metric, and those in one place add up.
void write_sparse(const std::filesystem::path& path, const Definitions& definitions, const CallTree& tree,
                  std::span<const Metric> metrics, std::vector<std::vector<Value>> values);

}  // namespace tracefold::cube
