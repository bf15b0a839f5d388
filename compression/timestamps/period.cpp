#include "compression/timestamps/period.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "compression/timestamps/series.hpp"

namespace tracefold::timestamps {
namespace {

constexpr std::size_t kFewestTurns = 6;
/// Comparisons for each number of the context, which keeps the search linear.
constexpr std::size_t kEffort = 8;
constexpr double kBitsToStartSeries = 24;
/// Per number. The lowest of many noisy estimates is too low.
constexpr double kDoubtInBits = 0.06;

using Levels = std::array<std::int16_t, kPeriodSample>;

/// Up to a constant, the bits per number that it takes to code each by the one `lag` before it.
double bits_at_lag(const Levels& levels, std::size_t begin, std::size_t end, std::size_t lag) {
  // The bits of a float, read as an integer, are close to its logarithm.
  constexpr unsigned kMantissaBits = 23;
  std::int64_t sum = 0;
  for (std::size_t i = begin; i < end; ++i) {
    sum += std::bit_cast<std::int32_t>(static_cast<float>(std::abs(levels[i] - levels[i - lag]) + 3));
  }
  return std::ldexp(static_cast<double>(sum), -int{kMantissaBits}) / static_cast<double>(end - begin);
}

}  // namespace

std::uint32_t find_period(std::span<const std::uint64_t> sample, std::size_t count, std::size_t longest) {
  const std::size_t size = std::min(sample.size(), kPeriodSample);
  longest = std::min(longest, size / kFewestTurns);
  if (longest < 2) return 1;
  const std::size_t end = std::min(size, longest + kEffort * count / longest);
  Levels levels;
  for (std::size_t i = 0; i < end; ++i)
    levels[i] = static_cast<std::int16_t>(level_of(sample[i]) >> (kLevelBits - 6));

  const double plain = bits_at_lag(levels, longest, end, 1);
  std::size_t best = 1;
  double most_saved = 0;
  for (std::size_t lag = 2; lag <= longest; ++lag) {
    const double gain = plain - bits_at_lag(levels, longest, end, lag) - kDoubtInBits;
    const double saved = gain * static_cast<double>(count) - kBitsToStartSeries * static_cast<double>(lag);
    // Multiples of the period look as good as the period, and learn more slowly.
    if (saved > 1.05 * most_saved) {
      best = lag;
      most_saved = saved;
    }
  }
  return static_cast<std::uint32_t>(best);
}

}  // namespace tracefold::timestamps
