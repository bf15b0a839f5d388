// The call tree that the irregular workload walks. It is the same in every run.
#pragma once

#include <algorithm>
#include <random>
#include <vector>

#include "calls.h"

/// 24 levels, which double in width up to 200 nodes: 3,455 call paths. Each node gets a random parent on the
/// level above.
inline std::vector<Node> make_tree() {
  constexpr int kLevels = 24;
  constexpr std::size_t kWidest = 200;
  std::mt19937 random{1};
  std::vector<Node> nodes(1);
  std::size_t begin = 0;
  for (int level = 1; level < kLevels; ++level) {
    const std::size_t end = nodes.size();
    const std::size_t width = end - begin;
    for (std::size_t child = 0; child < std::min(2 * width, kWidest); ++child)
      ++nodes[begin + random() % width].children;
    for (std::size_t parent = begin; parent < end; ++parent) {
      nodes[parent].first_child = static_cast<std::uint32_t>(nodes.size());
      const std::size_t first_function = random();
      for (std::size_t child = 0; child < nodes[parent].children; ++child)
        nodes.push_back({static_cast<std::uint16_t>((first_function + child) % kTreeFunctions), 0, 0});
    }
    begin = end;
  }
  return nodes;
}
