#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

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

  /// finish() in two halves, as in RunFolder, and as if the latest value had been repeated, and `next` added.
  std::size_t save(PieceQueue& out, Ending ending, std::uint64_t repeats = 0,
                   std::optional<std::int64_t> next = {}) const {
    std::array<RunFolder::Run, 2> last{{{value_, count_ + repeats}, {next.value_or(0), 1}}};
    if (next == value_) ++last.front().count;
    const std::span runs =
        std::span{last}.first(next && next != value_ ? 2 : 1).subspan(last.front().count == 0 ? 1 : 0);
    if (runs_) return runs_->save(out, runs, ending);
    if (value_ != 0 || next.value_or(0) != 0) return RunFolder{}.save(out, runs, ending);
    out.number(0);
    return 0;
  }
  static Pattern read(PieceReader& in, Ending ending) { return RunFolder::read(in, ending); }

 private:
  RunFolder& runs() {
    if (!runs_) runs_ = std::make_unique<RunFolder>();
    return *runs_;
  }

  void end_run(std::size_t& memory) {
    if (count_ != 0) runs().add(value_, std::exchange(count_, 0), memory);
  }

  std::unique_ptr<RunFolder> runs_;
  std::int64_t value_ = 0;
  std::uint64_t count_ = 0;
};

inline Pattern fold_values(std::span<const std::int64_t> values, Ending ending) {
  ValueFolder folder;
  std::size_t memory = 0;
  for (const std::int64_t value : values) folder.add(value, memory);
  return folder.finish(ending);
}

}  // namespace tracefold
