// One call tree for two runs.
#pragma once

#include <array>

#include "analysis/compare/region_keys.hpp"

namespace tracefold::comparing {

/// For A, and for B.
template <class Value>
using Pair = std::array<Value, 2>;
inline constexpr Pair<std::size_t> kSides{0, 1};
inline constexpr Pair<const char*> kSideNames{"A", "B"};

struct PairedPaths {
  static constexpr PathId kRoot = 1;

  CallTree tree;                     ///< Its regions are keys.
  Pair<std::vector<PathId>> shared;  ///< By a run's own path: the one in `tree` that it counts for.
  /// Those that one run has between a caller and its callee, as when the other has them inlined or filtered.
  /// The callee is under that caller for both.
  std::vector<Key> bypassed;
};

PairedPaths pair_paths(std::span<const MeasuredRun> runs, const RegionKeys& keys);

}  // namespace tracefold::comparing
