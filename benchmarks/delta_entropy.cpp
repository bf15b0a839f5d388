#include "delta_entropy.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <random>

#include "compression/timestamps/clock_step.hpp"

namespace tracefold {
namespace {

/// Noise in [0, 1) turns the entropy of whole numbers into an equal differential entropy. Distances are
/// taken between logarithms, where long tails are less sparse.
double bits_by_neighbours(const std::vector<Nanoseconds>& deltas, double step, std::mt19937_64& random) {
  if (std::ranges::adjacent_find(deltas, std::not_equal_to{}) == deltas.end()) return 0;
  std::vector<double> logs;
  logs.reserve(deltas.size());
  for (const Nanoseconds delta : deltas) {
    const double noise = std::ldexp(static_cast<double>(random()), -64);
    logs.push_back(std::log(1 + std::round(static_cast<double>(delta) / step) + noise));
  }
  std::ranges::sort(logs);

  constexpr double kResolution = 1e-15;
  double harmonic = 0;
  double nats = 0;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const double below = i > 0 ? logs[i] - logs[i - 1] : HUGE_VAL;
    const double above = i + 1 < logs.size() ? logs[i + 1] - logs[i] : HUGE_VAL;
    nats += std::log(2 * std::max(std::min(below, above), kResolution)) + logs[i];
    if (i > 0) harmonic += 1 / static_cast<double>(i);
  }
  return (nats + harmonic * static_cast<double>(logs.size())) / std::numbers::ln2;
}

/// Of the nanoseconds between each delta and its whole steps, given where within a nanosecond those end.
/// All contexts share these few counts, so counting is sound.
double bits_beside_steps(const std::vector<Nanoseconds>& deltas, double step) {
  constexpr double kPlaces = 8;
  std::map<long, std::map<long, double>> counts;
  for (const Nanoseconds delta : deltas) {
    const double end = std::round(static_cast<double>(delta) / step) * step;
    const double whole = std::floor(end);
    const long place = end == 0 ? -1 : std::lround(std::floor((end - whole) * kPlaces));
    ++counts[place][std::lround(static_cast<double>(delta) - whole)];
  }
  double bits = 0;
  for (const auto& [place, by_rest] : counts) {
    double total = 0;
    for (const auto& [rest, count] : by_rest) total += count;
    for (const auto& [rest, count] : by_rest) bits += count * std::log2(total / count);
    // Miller's correction for what a finite sample hides.
    bits += static_cast<double>(by_rest.size() - 1) / (2 * std::numbers::ln2);
  }
  return bits;
}

}  // namespace

void DeltaEntropy::add(std::uint32_t context, const Event& event) {
  const Nanoseconds delta = deltas_by_context_.empty() ? 0 : event.time - time_;
  time_ = event.time;
  if (context >= deltas_by_context_.size()) deltas_by_context_.resize(std::size_t{context} + 1);
  deltas_by_context_[context].push_back(delta);
  if (delta != 0 || !is_operation(event.kind)) ++timestamps_;
}

double DeltaEntropy::bits() const {
  std::vector<Nanoseconds> all;
  std::vector<Nanoseconds> lone;
  for (const std::vector<Nanoseconds>& deltas : deltas_by_context_) {
    all.insert(all.end(), deltas.begin(), deltas.end());
    if (deltas.size() == 1) lone.push_back(deltas.front());
  }
  const std::uint64_t fixed_step = timestamps::find_clock_step(all);
  const double step =
      fixed_step == 0 ? 1 : std::ldexp(static_cast<double>(fixed_step), -int{timestamps::kStepBits});

  std::mt19937_64 random;
  double bits = bits_beside_steps(all, step) + bits_by_neighbours(lone, step, random);
  for (const std::vector<Nanoseconds>& deltas : deltas_by_context_)
    bits += bits_by_neighbours(deltas, step, random);
  return std::max(bits, 0.0);
}

}  // namespace tracefold
