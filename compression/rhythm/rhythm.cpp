#include "compression/rhythm/rhythm.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace tracefold {
namespace {

// Shares of the run.
constexpr double kWorthKeeping = 0.001;
constexpr double kOutlierShare = 0.005;

constexpr double kOutlierFactor = 4;
/// When all ranks are slow together, nobody waits. It still makes a replay look like the program.
constexpr double kWeightOfCommonChange = 0.05;

/// Some rounds, with their times summed.
struct Rounds {
  double count = 0;
  double slowest = 0;
  double others = 0;

  [[nodiscard]] double mean() const { return slowest / count; }
  void add(const Rounds& more, double times = 1) {
    count += times * more.count;
    slowest += times * more.slowest;
    others += times * more.others;
  }
  /// The time that it misplaces to give both the same mean.
  [[nodiscard]] double cost_of_joining(const Rounds& next) const {
    return 2 * count * next.count / (count + next.count) * std::abs(next.mean() - mean());
  }
};

Rounds round_at(const Slowest::Row& row, const RoundSeries& series) {
  const auto slowest = static_cast<double>(row.longest);
  if (series.members == 1) return {1, slowest, slowest};
  // A time that was not kept is below the cut.
  const Nanoseconds guess =
      std::min(series.sum / series.members / series.rounds, series.scales.front().cut_at(row.position));
  const Nanoseconds others = row.sum - row.longest + (series.members - row.known) * guess;
  return {1, slowest, static_cast<double>(others) / static_cast<double>(series.members - 1)};
}

/// Joins neighbours until few are left, and the next join would misplace more than `tolerated`.
std::vector<Rounds> clustered(const std::map<int, Rounds>& buckets, std::size_t most, double tolerated) {
  std::vector<Rounds> bins;
  bins.reserve(buckets.size());
  for (const auto& [level, rounds] : buckets) bins.push_back(rounds);
  while (bins.size() > 1) {
    std::size_t cheapest = 0;
    const auto cost = [&bins](std::size_t bin) { return bins[bin].cost_of_joining(bins[bin + 1]); };
    for (std::size_t bin = 1; bin + 1 < bins.size(); ++bin)
      cheapest = cost(bin) < cost(cheapest) ? bin : cheapest;
    if (bins.size() <= most && cost(cheapest) > tolerated) break;
    bins[cheapest].add(bins[cheapest + 1]);
    bins.erase(bins.begin() + static_cast<std::ptrdiff_t>(cheapest) + 1);
  }
  return bins;
}

class Summary {
 public:
  Summary(const RoundSeries& series, bool has_all_ranks, double run)
      : series_{series},
        total_{static_cast<double>(series.scales.front().total)},
        mean_{total_ / static_cast<double>(series.rounds)} {
    rhythm.keys = series.keys;
    find_outliers(run);
    // Ranks outside the series would not change along with it.
    fill_bins(has_all_ranks ? Rhythm::kMostBins : 1, kOutlierShare * run);
    measure_turns();
  }

  Rhythm rhythm;
  double worth = 0;  ///< The time that a replay would misplace without it.

 private:
  [[nodiscard]] Rhythm::Height height_of(const Rounds& rounds) const {
    return {Ratio::of(rounds.mean() / mean_), Share::of(rounds.others / rounds.slowest)};
  }

  void find_outliers(double run) {
    std::vector<Slowest::Row> rows;
    std::ranges::copy_if(series_.scales.front().rows, std::back_inserter(rows), [&](const Slowest::Row& row) {
      const auto time = static_cast<double>(row.longest);
      return time > kOutlierShare * run &&
             time > kOutlierFactor * (total_ - time) / static_cast<double>(series_.rounds - 1);
    });
    std::ranges::sort(rows, std::greater{}, &Slowest::Row::longest);
    // Many of a kind are no outliers, and a bin holds them better.
    while (rows.size() > Rhythm::kMostOutliers)
      std::erase_if(rows, [least = rows.back().longest](const auto& row) { return row.longest < 2 * least; });
    if (rows.size() == series_.rounds) rows.clear();
    std::ranges::sort(rows, {}, &Slowest::Row::position);
    for (const Slowest::Row& row : rows) {
      const Rounds round = round_at(row, series_);
      rhythm.outliers.push_back({row.position, row.holder, height_of(round)});
      worth += round.slowest;
    }
  }

  void fill_bins(std::size_t most, double tolerated) {
    constexpr double kBucketsPerOctave = 8;
    const Slowest& sample = series_.scales.front();
    std::map<int, Rounds> buckets;
    for (const Slowest::Row& row : sample.rows) {
      if (std::ranges::binary_search(rhythm.outliers, row.position, {}, &Rhythm::Outlier::round)) continue;
      const Rounds round = round_at(row, series_);
      buckets[static_cast<int>(kBucketsPerOctave * std::log2(round.slowest))].add(
          round, std::max(1.0, static_cast<double>(sample.threshold) / round.slowest));
    }
    if (buckets.empty()) buckets[0] = {1, 1, 1};
    const std::vector<Rounds> bins = clustered(buckets, most, tolerated);
    // The sample says least about the shortest rounds, so they get what is left.
    std::uint64_t left = series_.rounds - rhythm.outliers.size();
    for (auto bin = bins.rbegin(); bin != bins.rend() && left > 0; ++bin) {
      const auto count = static_cast<std::uint64_t>(std::llround(bin->count));
      rhythm.bins.insert(rhythm.bins.begin(),
                         {bin + 1 == bins.rend() ? left : std::min(count, left), height_of(*bin)});
      left -= rhythm.bins.front().rounds;
      if (bins.size() > 1) worth += kWeightOfCommonChange * std::abs(bin->slowest - bin->count * mean_);
    }
  }

  void measure_turns() {
    const auto longest = static_cast<double>(series_.longest);
    const double excess = total_ - longest;
    worth += excess;
    rhythm.excess = Ratio::of(excess / longest);
    for (std::size_t scale = 1; scale < RoundSeries::kScales && excess > 0; ++scale) {
      constexpr double kNegligible = 0.03;
      const double lasting = (static_cast<double>(series_.scales[scale].total) - longest) / excess;
      if (lasting < kNegligible) break;
      rhythm.lasting.push_back(Share::of(std::min(lasting, scale == 1 ? 1 : rhythm.lasting.back().value())));
    }
    // Two ranks that are each slow in a share s of the rounds wait s times as long as all do together.
    const auto members = static_cast<double>(series_.members);
    const double waiting = total_ - static_cast<double>(series_.sum) / members;
    if (series_.pairs == 0 || waiting <= 0) return;
    rhythm.slow_ranks = Share::of(static_cast<double>(series_.pair_waiting) /
                                  static_cast<double>(series_.pairs) / waiting * (members - 1) / members);
  }

  const RoundSeries& series_;
  double total_;
  double mean_;
};

}  // namespace

Ratio Ratio::of(double ratio) {
  constexpr auto kLimit = static_cast<double>(kMostSteps);
  return {ratio > 0 ? std::llround(std::clamp(std::log2(ratio) * kStepsPerOctave, -kLimit, kLimit))
                    : -kMostSteps};
}

double Ratio::value() const { return std::exp2(static_cast<double>(steps) / kStepsPerOctave); }

Share Share::of(double share) {
  return {static_cast<std::uint8_t>(std::lround(std::clamp(share, 0.0, 1.0) * kWhole))};
}

std::uint64_t Rhythm::rounds() const {
  std::uint64_t count = outliers.size();
  for (const Bin& bin : bins) count += bin.rounds;
  return count;
}

std::vector<Rhythm> rhythms_of(std::span<const RoundSeries> series, std::uint64_t ranks, Nanoseconds run) {
  std::multimap<double, Rhythm, std::greater<>> by_worth;
  for (const RoundSeries& each : series) {
    Summary summary{each, each.members == ranks, static_cast<double>(run)};
    if (summary.worth > kWorthKeeping * static_cast<double>(run))
      by_worth.emplace(summary.worth, std::move(summary.rhythm));
  }
  std::vector<Rhythm> rhythms;
  rhythms.reserve(by_worth.size());
  for (auto& [worth, rhythm] : by_worth) rhythms.push_back(std::move(rhythm));
  return rhythms;
}

}  // namespace tracefold
