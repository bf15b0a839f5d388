#include "compression/timestamps/clock_step.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "compression/timestamps/sample.hpp"

namespace tracefold::timestamps {
namespace {

constexpr std::size_t kSampleSize = 2048;
constexpr Nanoseconds kLongestSample = Nanoseconds{1} << 36U;
/// Both ends of a delta were rounded, first to ticks and then to nanoseconds.
constexpr double kJitter = 1.3;
constexpr double kBitsToNameStep = 36;

using Lengths = std::vector<Nanoseconds>;

Lengths sorted_sample(std::span<const Nanoseconds> deltas) {
  Lengths sample;
  for_spread_sample(deltas.size(), kSampleSize, [&](std::size_t i) {
    if (deltas[i] != 0 && deltas[i] < kLongestSample) sample.push_back(deltas[i]);
  });
  std::ranges::sort(sample);
  return sample;
}

/// Differences between deltas are multiples of the step too, and small ones even if no delta is small.
Lengths differences_in(const Lengths& sample) {
  // Deltas of equally many steps count once, by their mean.
  std::vector<double> means;
  for (auto group = sample.begin(); group != sample.end();) {
    const auto end = std::upper_bound(group, sample.end(), *group + 2);
    means.push_back(static_cast<double>(std::accumulate(group, end, Nanoseconds{0})) /
                    static_cast<double>(end - group));
    group = end;
  }
  Lengths differences;
  for (std::size_t apart = 1; apart < means.size(); apart *= 2) {
    for (std::size_t i = apart; i < means.size(); i += (apart + 1) / 2) {
      differences.push_back(static_cast<Nanoseconds>(std::llround(means[i] - means[i - apart])));
    }
  }
  return differences;
}

/// Fits a line through the origin, taking lengths from short to long: each makes the step precise enough
/// to count the steps in the next.
double refine(double step, const Lengths& lengths) {
  double squares = 0.25;
  double products = step * squares;
  for (const Nanoseconds whole : lengths) {
    const auto length = static_cast<double>(whole);
    const double steps = std::floor(length / step + 0.5);
    const double doubt = steps / std::sqrt(squares);
    if (std::abs(length - steps * step) > kJitter + doubt) continue;
    squares += steps * steps;
    products += steps * length;
    step = products / squares;
  }
  return step;
}

/// Roughly, per delta of the sample.
double bits_saved(double step, const Lengths& sample) {
  double exact = 0;
  double near = 0;
  for (const Nanoseconds whole : sample) {
    const auto length = static_cast<double>(whole);
    const double miss = std::abs(length - std::floor(length / step + 0.5) * step);
    if (miss < kJitter && length > step / 2) ++(miss < 0.01 ? exact : near);
  }
  const auto size = static_cast<double>(sample.size());
  const double far = size - exact - near;
  // Deltas that merely cluster can look like a few multiples of a long step.
  if (far > size / 3) return 0;
  const auto cost = [&](double count, double values) {
    return count == 0 ? 0 : count / size * std::log2(values * size / count);
  };
  const double hits = exact > 4 * near ? cost(exact, 1) + cost(near, 2) : cost(exact + near, 3);
  return std::log2(step) - hits - cost(far, step);
}

/// The most frequent lengths, and what divides all deltas.
std::vector<double> first_guesses(const Lengths& lengths) {
  std::vector<std::pair<std::ptrdiff_t, Nanoseconds>> by_count;
  for (auto run = lengths.begin(); run != lengths.end() && by_count.size() < 16;) {
    const auto end = std::upper_bound(run, lengths.end(), *run);
    if (*run > 2) by_count.emplace_back(run - end, *run);
    run = end;
  }
  std::vector<double> guesses;
  if (by_count.empty()) return guesses;
  for (const double parts : {1, 2, 3})
    guesses.push_back(static_cast<double>(by_count.front().second) / parts);
  std::ranges::sort(by_count);
  by_count.resize(std::min<std::size_t>(by_count.size(), 4));
  for (const auto& [count, length] : by_count) guesses.push_back(static_cast<double>(length));
  return guesses;
}

}  // namespace

std::uint64_t find_clock_step(std::span<const Nanoseconds> deltas) {
  const Lengths sample = sorted_sample(deltas);
  if (sample.empty()) return 0;
  Lengths lengths = differences_in(sample);
  lengths.insert(lengths.end(), sample.begin(), sample.end());
  std::ranges::sort(lengths);

  double best = 0;
  double most_saved = std::max(0.2, kBitsToNameStep / static_cast<double>(deltas.size()));
  const auto consider = [&](double step) {
    const double saved = step < 2 ? 0 : bits_saved(step, sample);
    if (saved <= most_saved) return;
    best = step;
    most_saved = saved;
  };
  consider(static_cast<double>(
      std::reduce(sample.begin(), sample.end(), Nanoseconds{0}, std::gcd<Nanoseconds, Nanoseconds>)));
  for (const double guess : first_guesses(lengths)) {
    if (guess >= 3) consider(refine(guess, lengths));
  }
  return static_cast<std::uint64_t>(std::llround(std::ldexp(best, kStepBits)));
}

}  // namespace tracefold::timestamps
