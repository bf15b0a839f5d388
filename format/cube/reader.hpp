#pragma once

#include <filesystem>

#include "model/annotation_table.hpp"
#include "model/profile.hpp"

namespace tracefold::cube {

struct Contents {
  Definitions definitions;               ///< A location's event count is twice its visits.
  Profile profile;                       ///< Summed over all locations. A time stops at UINT64_MAX.
  std::vector<CartesianDimension> grid;  ///< Of the first Cartesian communicator that Tracefold wrote.
  AnnotationTable annotations;
};

/// Is told of each thread's values, which Contents has only as sums.
class Listener {
 public:
  virtual ~Listener() = default;
  /// Before the values. The locations' events and durations are not known yet.
  virtual void begin(const Definitions& definitions, const CallTree& tree) = 0;
  /// For each value but 0. `slot` is the metric's position in metrics_for(); times are nanoseconds.
  virtual void value(std::uint32_t rank, PathId path, std::size_t slot, std::uint64_t value) = 0;
};

Contents read(const std::filesystem::path& path, Listener* listener = nullptr);
Contents parse(ByteSpan file, Listener* listener = nullptr);

}  // namespace tracefold::cube
