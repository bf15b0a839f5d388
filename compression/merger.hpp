#pragma once

#include <functional>
#include <vector>

#include "compression/folded_trace.hpp"

namespace tracefold {

/// Merges traces of rising locations, always two of similar size, in bounded memory.
class Merger {
 public:
  static constexpr std::size_t kMostMemory = std::size_t{32} << 20U;

  /// `set_aside` takes what has become too large to merge any further: ranks that have little in common.
  explicit Merger(std::function<void(FoldedTrace)> set_aside, std::size_t most_memory = kMostMemory)
      : set_aside_{std::move(set_aside)}, most_memory_{most_memory} {}

  void add(FoldedTrace trace);
  /// All that was not set aside, which may be nothing.
  FoldedTrace take();

 private:
  void merge_last_two();

  std::function<void(FoldedTrace)> set_aside_;
  std::size_t most_memory_;
  std::vector<FoldedTrace> waiting_;
};

}  // namespace tracefold
