#pragma once

#include <memory>

#include "compression/loop_finder.hpp"
#include "compression/piece_queue.hpp"

namespace tracefold {

/// No stream or stretch that is read back may have this many, so that no count overflows.
inline constexpr std::uint64_t kMostValues = std::uint64_t{1} << 56U;

/// How many values a pattern spells out. Throws if they are too many, or its loops too deep for that.
std::uint64_t checked_length(const Pattern& pattern);

/// Folds a sequence of runs, and spends little on one that does not repeat.
///
/// A LoopFinder takes tens of nanoseconds and tens of bytes for each run that it cannot predict. So runs wait
/// in a backlog, at two bytes each, until the latest few are seen to have come before. Those that leave the
/// backlog's far end without that are kept as they are.
class RunFolder {
 public:
  /// Adds to `memory` what it newly takes.
  void add(std::int64_t value, std::uint64_t count, std::size_t& memory) {
    if (!finder_ || !finder_->add_if_predicted(value, count)) add_new(value, count, memory);
  }
  /// Ends the sequence with this run.
  Pattern finish(std::int64_t value, std::uint64_t count, Ending ending);
  struct Run {
    std::int64_t value;
    std::uint64_t count;
  };
  /// The same in two halves, with at least one last run. The first is quick, and changes nothing. It returns
  /// the memory that was counted.
  std::size_t save(PieceQueue& out, std::span<const Run> last, Ending ending) const;
  static Pattern read(PieceReader& in, Ending ending);

 private:
  void add_new(std::int64_t value, std::uint64_t count, std::size_t& memory);
  void add_unpredicted(std::int64_t value, std::uint64_t count);
  void review_backlog();
  void start_finder();
  void keep(const Pattern& pattern);
  [[nodiscard]] std::size_t memory() const;

  std::unique_ptr<LoopFinder> finder_;
  Bytes backlog_;  ///< Each run's value and count, then unused room.
  std::size_t backlog_used_ = 0;
  std::size_t memory_counted_ = 0;
  std::shared_ptr<Pattern> kept_;  ///< Only grows, so what is saved of it needs no copy.
};

}  // namespace tracefold
