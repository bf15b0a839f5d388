// A sequence of integers, written as runs inside nested loops.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/bytes.hpp"

namespace tracefold {

/// Each number in `shape` is 2n for a run of n equal values, 2n+1 to open a loop of n passes, or 1 to
/// close it. Each run takes the next signed number from `values`.
struct Pattern {
  static constexpr std::uint64_t kLoopEnd = 1;

  Bytes shape;
  Bytes values;

  [[nodiscard]] bool empty() const { return shape.empty(); }
  bool operator==(const Pattern&) const = default;
};

/// Throws unless loops are balanced and not empty, and every run has its value.
void check_pattern(const Pattern& pattern);

/// Calls `visit(value, times)` for each run, with `times` multiplied out over the loops around it.
void tally(const Pattern& pattern, const std::function<void(std::int64_t, std::uint64_t)>& visit);

/// Divides all values by their greatest common divisor and returns it; 1 if there is none. Sizes that
/// count the same things in different units then have equal patterns.
std::int64_t factor_out(Pattern& pattern);

/// Expands a checked pattern. Its last outermost run or loop repeats for ever; an empty one gives zeros.
class PatternCursor {
 public:
  explicit PatternCursor(const Pattern& pattern)
      : left_{pattern.empty() ? UINT64_MAX : 0}, at_{ByteReader{pattern.shape}, ByteReader{pattern.values}} {}

  std::int64_t next() {
    if (left_ == 0) start_run();
    --left_;
    return value_;
  }

 private:
  struct Position {
    ByteReader shape;
    ByteReader values;
  };
  struct Loop {
    Position body;
    std::uint64_t passes_left;
  };

  void start_run();

  std::int64_t value_ = 0;
  std::uint64_t left_;
  Position at_;
  Position last_outermost_;
  std::vector<Loop> loops_;
};

}  // namespace tracefold
