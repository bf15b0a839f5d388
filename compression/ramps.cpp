#include "compression/ramps.hpp"

#include <algorithm>

#include "compression/value_folder.hpp"

namespace tracefold {
namespace {

/// The shortest lag at which the last of `differences` rise evenly, and not all by 0; or else 0.
std::uint32_t find_lag(std::span<const std::int64_t> differences) {
  constexpr std::size_t kLeastEvidence = 256;
  const std::size_t size = differences.size();
  std::size_t patience = 64 * size;
  for (std::uint32_t lag = 1; std::size_t{4} * lag <= size && patience > 0; ++lag) {
    const auto rise_at = [&](std::size_t i) { return wrapping_sub(differences[i], differences[i - lag]); };
    const std::size_t wanted =
        std::min(std::max(std::size_t{2} * lag, kLeastEvidence), size - std::size_t{3} * lag);
    std::size_t checked = 0;
    bool rises = false;
    for (; checked < wanted && rise_at(size - 1 - checked) == rise_at(size - 1 - checked - lag); ++checked)
      rises = rises || rise_at(size - 1 - checked) != 0;
    if (checked == wanted && rises) return lag;
    patience -= std::min(patience, checked);
  }
  return 0;
}

std::size_t size_of(const Pattern& pattern) { return pattern.shape.size() + pattern.values.size(); }

}  // namespace

void fold_ramps(Column& column, std::uint64_t length) {
  constexpr std::size_t kSmallAlready = 24;
  constexpr std::uint64_t kFoldedAlready = 10'000;
  if (size_of(column.pattern) <= kSmallAlready || length / size_of(column.pattern) > kFoldedAlready) return;
  std::vector<std::int64_t> last(std::min<std::uint64_t>(length, std::uint64_t{4} * kLongestLag));
  PatternCursor cursor{column.pattern};
  cursor.skip(length - last.size());
  std::ranges::generate(last, [&cursor] { return cursor.next(); });
  const std::uint32_t lag = find_lag(last);
  if (lag == 0) return;

  ValueFolder rises;
  std::size_t memory = 0;
  LaggedDifferences before{lag};
  for (cursor = PatternCursor{column.pattern}; length > 0; --length) {
    const std::int64_t difference = cursor.next();
    rises.add(wrapping_sub(difference, std::exchange(before.next(), difference)), memory);
  }
  if (Pattern pattern = rises.finish(Ending::Endless); 2 * size_of(pattern) <= size_of(column.pattern)) {
    column.pattern = std::move(pattern);
    column.lag = lag;
  }
}

}  // namespace tracefold
