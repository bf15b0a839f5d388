#pragma once

#include <cstdint>
#include <memory>

#include "compression/loop_finder.hpp"

namespace tracefold {

/// Folds a sequence of integers into a Pattern. One that never changes costs a compare and an add per
/// value, and no memory.
class ValueFolder {
 public:
  /// Adds to `memory` what it newly takes.
  void add(std::int64_t value, std::size_t& memory) {
    if (value != value_) [[unlikely]] {
      end_run(memory);
      value_ = value;
    }
    ++count_;
  }

  /// Adds the latest value again.
  void repeat(std::uint64_t times = 1) { count_ += times; }

  /// A sequence of zeros alone gives the empty pattern, whatever the ending.
  Pattern finish(Ending ending) {
    if (!finder_ && value_ == 0) return {};
    finder();
    return std::exchange(finder_, nullptr)->finish(value_, count_, ending);
  }

 private:
  LoopFinder& finder() {
    if (!finder_) finder_ = std::make_unique<LoopFinder>();
    return *finder_;
  }

  void end_run(std::size_t& memory) {
    if (count_ == 0) return;
    memory -= finder_ ? finder_->memory() : 0;
    finder().add_run(value_, std::exchange(count_, 0));
    memory += finder_->memory();
  }

  std::int64_t value_ = 0;
  std::uint64_t count_ = 0;
  std::unique_ptr<LoopFinder> finder_;
};

inline Pattern fold_values(std::span<const std::int64_t> values, Ending ending) {
  ValueFolder folder;
  std::size_t memory = 0;
  for (const std::int64_t value : values) folder.add(value, memory);
  return folder.finish(ending);
}

}  // namespace tracefold
