#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/event.hpp"
#include "model/support/gradual_map.hpp"

namespace tracefold {

using PathId = std::uint32_t;

/// Call paths. Path 0 stands above the outermost regions, and a parent's id is below its children's, so
/// that plain loops do the work of recursion on trees of any depth.
class CallTree {
 public:
  static constexpr PathId kTop = 0;

  struct Path {
    PathId parent = kNone;
    RegionId region = kNone;
  };

  /// Finds or adds a path.
  PathId child(PathId parent, RegionId region) {
    return ids_.find_or_add(std::uint64_t{parent} << 32U | region, [&] {
      paths_.push_back({parent, region});
      return static_cast<PathId>(paths_.size() - 1);
    });
  }

  /// Adds the paths of `other`, with its regions renumbered if `regions` is not empty; returns their ids.
  std::vector<PathId> add_all(const CallTree& other, std::span<const RegionId> regions = {});

  [[nodiscard]] std::size_t size() const { return paths_.size(); }
  const Path& operator[](PathId id) const { return paths_[id]; }

  [[nodiscard]] std::vector<std::vector<PathId>> children() const;

  struct Visit {
    PathId path;
    std::uint32_t depth;
  };
  /// Every path but the top, each before its children. Outermost regions have depth 0.
  [[nodiscard]] std::vector<Visit> preorder() const;

 private:
  GrowingArray<Path> paths_{1};
  GradualMap<std::uint64_t, PathId> ids_;
};

}  // namespace tracefold
