#pragma once

#include <cstdint>
#include <memory>

#include "compression/loop_finder.hpp"

namespace tracefold {

/// Folds a sequence of integers into a Pattern. One that never changes costs a compare and an add per
/// value, and no memory.
class ValueFolder {
 public:
  void add(std::int64_t value) {
    if (value != value_) [[unlikely]] {
      end_run();
      value_ = value;
    }
    ++count_;
  }

  /// A sequence of zeros alone gives the empty pattern, whatever the ending.
  Pattern finish(Ending ending) {
    if (!finder_ && value_ == 0) return {};
    return finder().finish(value_, count_, ending);
  }

 private:
  LoopFinder& finder() {
    if (!finder_) finder_ = std::make_unique<LoopFinder>();
    return *finder_;
  }

  void end_run() {
    if (count_ > 0) finder().add_run(value_, count_);
    count_ = 0;
  }

  std::int64_t value_ = 0;
  std::uint64_t count_ = 0;
  std::unique_ptr<LoopFinder> finder_;
};

}  // namespace tracefold
