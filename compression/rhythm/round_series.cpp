#include "compression/rhythm/round_series.hpp"

#include <algorithm>
#include <cmath>

namespace tracefold {
namespace {

bool share_a_key(const RoundSeries& one, const RoundSeries& other) {
  return std::ranges::any_of(
      one.keys, [&](const RoundKey& key) { return std::ranges::binary_search(other.keys, key); });
}

/// 0 for equal totals at the same place in the step.
double unlikeness(const RoundSeries& one, const RoundSeries& other) {
  constexpr double kPerRound = 0.4;
  const double apart = std::abs(static_cast<double>(one.start) - static_cast<double>(other.start));
  return std::abs(std::log(static_cast<double>(one.longest + 1) / static_cast<double>(other.longest + 1))) +
         kPerRound * std::min(apart, 2.0);
}

void absorb(RoundSeries& series, RoundSeries other) {
  constexpr std::size_t kMostKeys = 32;
  for (const RoundKey& key : other.keys) {
    const auto place = std::ranges::lower_bound(series.keys, key);
    if ((place == series.keys.end() || *place != key) && series.keys.size() < kMostKeys)
      series.keys.insert(place, key);
  }
  series.members += other.members;
  series.sum += other.sum;
  series.longest = std::max(series.longest, other.longest);
  series.pairs += other.pairs;
  series.pair_waiting += other.pair_waiting;
  for (std::size_t scale = 0; scale < RoundSeries::kScales; ++scale) {
    Slowest& slowest = series.scales[scale];
    slowest.merge(std::move(other.scales[scale]));
    if (slowest.rows.size() > 2 * RoundSeries::rows_at(scale))
      slowest.raise_threshold(slowest.total / RoundSeries::rows_at(scale));
  }
  if (series.members != 2) return;
  series.pairs = 1;
  series.pair_waiting = series.scales.front().total - series.sum / 2;
}

}  // namespace

void adopt(std::vector<RoundSeries>& series, std::uint32_t location, std::span<const SiteId> sites) {
  for (RoundSeries& each : series) {
    for (RoundKey& key : each.keys) key = {sites[key.before], sites[key.first], sites[key.last]};
    for (Slowest::Row& row : each.scales.front().rows) row.holder = location;
  }
}

void merge(std::vector<RoundSeries>& series, std::vector<RoundSeries> others) {
  constexpr double kMostUnlike = 3;
  std::vector<bool> is_taken(series.size());
  for (const bool by_key : {true, false}) {
    std::vector<RoundSeries> left;
    for (RoundSeries& other : others) {
      std::size_t best = series.size();
      double least = kMostUnlike;
      for (std::size_t i = 0; i < series.size(); ++i) {
        if (is_taken[i] || series[i].rounds != other.rounds || (by_key && !share_a_key(series[i], other)))
          continue;
        if (const double distance = by_key ? 0 : unlikeness(series[i], other); distance < least) {
          least = distance;
          best = i;
        }
      }
      if (best == series.size()) {
        left.push_back(std::move(other));
      } else {
        absorb(series[best], std::move(other));
        is_taken[best] = true;
      }
    }
    others = std::move(left);
  }
  std::ranges::move(others, std::back_inserter(series));
  keep_heaviest(series);
}

void keep_heaviest(std::vector<RoundSeries>& series) {
  constexpr std::size_t kMostSeries = 64;
  std::ranges::stable_sort(series, std::greater{}, &RoundSeries::longest);
  series.resize(std::min(series.size(), kMostSeries));
}

}  // namespace tracefold
