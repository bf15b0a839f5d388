#pragma once

#include <cstdint>
#include <memory>

#include "compression/run_folder.hpp"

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
    if (!runs_ && value_ == 0) return {};
    Pattern pattern = runs().finish(value_, count_, ending);
    runs_.reset();
    return pattern;
  }

  /// finish() in two halves, as in RunFolder.
  std::size_t save(PieceQueue& out, Ending ending) {
    const bool is_empty = !runs_ && value_ == 0;
    out.number(is_empty ? 0 : 1);
    return is_empty ? 0 : runs().save(out, value_, count_, ending);
  }
  static Pattern read(PieceReader& in, Ending ending) {
    return in.number() == 0 ? Pattern{} : RunFolder::read(in, ending);
  }

 private:
  RunFolder& runs() {
    if (!runs_) runs_ = std::make_unique<RunFolder>();
    return *runs_;
  }

  void end_run(std::size_t& memory) {
    if (count_ != 0) runs().add(value_, std::exchange(count_, 0), memory);
  }

  std::int64_t value_ = 0;
  std::uint64_t count_ = 0;
  std::unique_ptr<RunFolder> runs_;
};

inline Pattern fold_values(std::span<const std::int64_t> values, Ending ending) {
  ValueFolder folder;
  std::size_t memory = 0;
  for (const std::int64_t value : values) folder.add(value, memory);
  return folder.finish(ending);
}

}  // namespace tracefold
