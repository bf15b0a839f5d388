#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compression/pattern.hpp"

namespace tracefold {

/// How a pattern ends. One that nobody counts can end in an endless repeat, which makes it equal for
/// sequences that differ only in length.
enum class Ending { Exact, Endless };

/// Finds nested loops in a sequence of runs as it arrives, looking back over a bounded window.
///
/// When the sequence ends in two equal halves, they become an open loop. While that loop predicts the
/// next run, nothing is stored and nothing is searched. The first surprise closes it.
class LoopFinder {
 public:
  void add_run(std::int64_t value, std::uint64_t count);
  bool add_if_predicted(std::int64_t value, std::uint64_t count) {
    if (passes_.empty() || tokens_[expected_] != Token::of(value, count, false)) return false;
    if (expected_ + 1 < flat_end_) {
      ++expected_;
    } else if (flat_end_ != 0) {
      ++passes_.front().done;
      expected_ = passes_.front().head + 1;
    } else {
      advance();
    }
    return true;
  }
  /// Whether so little has repeated that the window has moved on.
  [[nodiscard]] bool has_overflowed() const { return retired_items_ > 0; }
  /// Ends the sequence with this run.
  Pattern finish(std::int64_t value, std::uint64_t count, Ending ending);
  /// What this takes now and, for the part that is already written, until it is in a file.
  [[nodiscard]] std::size_t memory() const { return memory_; }

 private:
  /// A run, or the head of a loop whose body is the next `value` tokens.
  struct Token {
    std::int64_t value;
    std::uint64_t count : 63;
    bool is_loop : 1;

    static Token of(std::int64_t value, std::uint64_t count, bool is_loop) {
      return {value, count & INT64_MAX, is_loop};
    }
    [[nodiscard]] std::size_t length() const { return is_loop ? static_cast<std::size_t>(value) + 1 : 1; }
    bool operator==(const Token&) const = default;
  };
  /// An outermost run or loop.
  struct Item {
    std::uint32_t start;
    std::uint32_t prefix_hash;  ///< Of all items up to this one.
  };
  struct Pass {
    std::size_t head;
    std::uint64_t done;
  };

  void count_memory();
  void advance();
  void descend();
  [[nodiscard]] std::vector<Token> unfinished_pass() const;
  void close_loop();
  static std::uint64_t runs_in(std::span<const Token> tokens);
  void add_runs(std::span<const Token> tokens);
  void append_items(std::span<const Token> tokens);
  void index_item(std::size_t start);
  void add_item(std::size_t start, std::uint64_t hash);
  bool find_short_repeat();
  bool find_repeat();
  bool fold_halves(std::size_t period);
  void retire_oldest();
  void write(std::span<const Token> tokens);

  std::vector<Token> tokens_;
  std::vector<Item> items_;
  std::vector<std::uint16_t> last_seen_;  ///< By hash of a few items in a row: where they last ended.
  std::size_t retired_items_ = 0;
  std::vector<Pass> passes_;  ///< The open loop, then the loops inside it that hold `expected_`.
  std::size_t expected_ = 0;
  std::size_t flat_end_ = 0;  ///< The end of the open loop if it has no loop inside, or else 0.
  ByteWriter shape_;
  ByteWriter values_;
  std::size_t memory_ = 0;
};

}  // namespace tracefold
