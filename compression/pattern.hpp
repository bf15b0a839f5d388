// A sequence of integers, written as runs inside nested loops.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/support/bytes.hpp"

namespace tracefold {

/// Each number in `shape` is 2n for a run of n equal values, 2n+1 to open a loop of n passes, or 1 to
/// close it. Each run takes the next signed number from `values`.
struct Pattern {
  static constexpr std::uint64_t kLoopEnd = 1;
  static constexpr std::uint64_t run_of(std::uint64_t count) { return 2 * count; }
  static constexpr std::uint64_t loop_of(std::uint64_t passes) { return 2 * passes + 1; }

  Bytes shape;
  Bytes values;

  [[nodiscard]] bool empty() const { return shape.empty(); }
  bool operator==(const Pattern&) const = default;
};

/// Throws unless loops are balanced and not empty, every run has its value, and all is within the limits.
/// Returns how many values it spells out.
std::uint64_t check_pattern(const Pattern& pattern);

/// Calls `visit(value, times)` for each run, with `times` multiplied out over the loops around it.
void tally(const Pattern& pattern, const std::function<void(std::int64_t, std::uint64_t)>& visit);

/// How many values come before a pattern's last outermost run or loop, and how many one pass of that has.
struct Tail {
  std::uint64_t start = 0;
  std::uint64_t period = 1;
};
Tail tail_of(const Pattern& pattern);

/// Divides all values by their greatest common divisor and returns it; 1 if there is none. Sizes that
/// count the same things in different units then have equal patterns.
std::int64_t factor_out(Pattern& pattern);

/// Expands a checked pattern. Its last outermost run or loop repeats for ever; an empty one gives zeros.
class PatternCursor {
 public:
  explicit PatternCursor(const Pattern& pattern);

  std::int64_t peek() {
    if (left_ == 0) [[unlikely]] {
      start_run();
    }
    return value_;
  }
  std::int64_t next() {
    const std::int64_t value = peek();
    --left_;
    return value;
  }

  /// How many values from the next on are known to equal it; at least 1.
  std::uint64_t steady() {
    peek();
    return left_;
  }
  /// How many values from the next on are known to equal the one `period` before them.
  std::uint64_t repeating(std::uint64_t period);
  /// Passes over whole loops at once. Returns the sum of the values, which wraps.
  std::int64_t skip(std::uint64_t count);

 private:
  static constexpr std::uint64_t kForEver = std::uint64_t{1} << 62U;

  struct Tokens {
    const std::uint8_t* shape = nullptr;
    const std::uint8_t* values = nullptr;
  };
  /// The number and the sum of the values up to some point.
  struct Mark {
    std::uint64_t count = 0;
    std::uint64_t sum = 0;
  };
  struct Loop {
    Tokens body;
    std::uint64_t passes_left = 0;  ///< With the current one.
    Mark start;
    Mark pass;  ///< Zero until the first pass is over.
  };

  void start_run();
  void start_any_run();
  [[nodiscard]] Mark here() const {
    return {run_end_.count - left_, run_end_.sum - left_ * static_cast<std::uint64_t>(value_)};
  }

  std::int64_t value_ = 0;
  std::uint64_t left_ = 0;
  std::uint64_t run_length_ = 0;
  Mark run_end_;
  Tokens at_;
  Tokens last_outermost_;
  const std::uint8_t* shape_end_;
  std::vector<Loop> loops_;
};

}  // namespace tracefold
