// Tells an imbalance that changes with the steps from one that stays, and from noise.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/effort/call_kinds.hpp"
#include "analysis/effort/spread.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace effort {
namespace {

constexpr std::size_t kLeastWindows = 3;
constexpr std::size_t kLeastRangesInWindow = 3;
/// Of the slowest rank's lead over the mean. Cores differ by less, and change their speed by less.
constexpr double kLeastChange = 0.2;
// What the change has to cost each rank: nanoseconds, and parts of the slowest ranks' effort, of the steps'
// wall time and of the run.
constexpr double kLeastCost = 1e6;
constexpr double kLeastPartOfEffort = 0.1;
constexpr double kLeastPartOfSteps = 0.03;
constexpr double kLeastPartOfRun = 0.01;

double quantile(std::vector<double> values, double share) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

/// The mean of the middle half. Unlike a median, it does not flip when two values take turns.
double middle_mean(std::span<const double> values) {
  std::vector<double> ordered{values.begin(), values.end()};
  const std::size_t cut = (ordered.size() + 1) / 4;
  const std::span upper = std::span{ordered}.subspan(cut);
  const std::span middle = upper.first(upper.size() - cut);
  std::ranges::nth_element(ordered, ordered.begin() + static_cast<std::ptrdiff_t>(cut));
  std::ranges::nth_element(upper, upper.begin() + std::ssize(middle));
  return std::reduce(middle.begin(), middle.end()) / static_cast<double>(middle.size());
}

/// Two windows that show the change.
struct Change {
  bool moves = false;
  Window early;
  Window late;
};

/// Each rank's time as a multiple of the mean, so that work which grows on all ranks alike is no change.
class Shares {
 public:
  Shares(const Effort::Region& region, double least_cost)
      : region_{region},
        by_rank_(region.by_rank.size()),
        least_cost_{least_cost},
        ranges_{region.cells.size() / by_rank_.size()} {
    for (std::size_t range = 0; range < ranges_; ++range) {
      const std::span times = std::span{region.cells}.subspan(range * by_rank_.size(), by_rank_.size());
      const double mean = means_.emplace_back(spread_of(times).mean);
      for (std::size_t rank = 0; rank < times.size(); ++rank)
        by_rank_[rank].push_back(mean > 0 ? static_cast<double>(times[rank]) / mean : 1);
    }
    std::ranges::transform(by_rank_, std::back_inserter(noise_), noise_of);
    // One rank has few samples, so it may seem calm by chance.
    const double usual = quantile(noise_, 0.5);
    for (double& noise : noise_) noise = std::max(noise, usual);
  }

  /// Wide windows see a slow change through much noise, and narrow ones see a load that moves fast.
  [[nodiscard]] std::optional<Change> find_change() const {
    std::optional<Change> found;
    for (std::size_t count = ranges_ / kLeastRangesInWindow; count >= kLeastWindows; count /= 2) {
      const std::optional<Change> change = change_in(windows_over(ranges_, count));
      constexpr std::size_t kWindowsToTell = 6;
      if (change && shows_in_sums(*change) && (!found || count >= kWindowsToTell)) found = change;
    }
    return found;
  }

 private:
  struct Level {
    std::size_t slowest = 0;
    double share = 0;
    double weight = 0;  ///< The mean rank's time.
  };

  /// A finding quotes the plain sums, so they have to bear it out.
  [[nodiscard]] bool shows_in_sums(const Change& change) const {
    const Spread early = spread_of(times_in(region_, change.early));
    const Spread late = spread_of(times_in(region_, change.late));
    if (!change.moves) return late.imbalance() - early.imbalance() >= kLeastChange / 2;
    return early.holder != late.holder && std::min(early.imbalance(), late.imbalance()) >= kLeastChange / 2;
  }

  /// The standard deviation from one range to the next, by second differences, in which a trend cancels.
  static double noise_of(const std::vector<double>& shares) {
    constexpr double kUpperQuartileOfBends = 2.82;  // In standard deviations, if the noise is normal.
    std::vector<double> bends;
    for (std::size_t range = 2; range < shares.size(); ++range)
      bends.push_back(std::abs(shares[range - 2] - 2 * shares[range - 1] + shares[range]));
    return quantile(std::move(bends), 0.75) / kUpperQuartileOfBends;
  }

  /// The rank's usual share in each window, or that of the whole run where noise explains the difference.
  [[nodiscard]] std::vector<double> lasting_shares(std::size_t rank,
                                                   const std::vector<Window>& windows) const {
    constexpr double kErrorOfMiddleMean = 1.15;  // Over that of a plain mean.
    const double deviations = 1.5 + std::sqrt(2 * std::log(static_cast<double>(by_rank_.size())));
    const std::span<const double> shares = by_rank_[rank];
    const double usual = middle_mean(shares);
    std::vector<double> lasting;
    for (const Window& window : windows) {
      const std::span own = shares.subspan(window.first, window.end - window.first);
      const double share = middle_mean(own);
      const double error = kErrorOfMiddleMean * noise_[rank] / std::sqrt(static_cast<double>(own.size()));
      lasting.push_back(std::abs(share - usual) > deviations * error ? share : usual);
    }
    return lasting;
  }

  [[nodiscard]] std::optional<Change> change_in(const std::vector<Window>& windows) const {
    std::vector<Level> levels(windows.size());
    for (std::size_t index = 0; index < windows.size(); ++index) {
      for (std::size_t range = windows[index].first; range < windows[index].end; ++range)
        levels[index].weight += means_[range];
    }
    double busiest = 0;
    for (std::size_t rank = 0; rank < by_rank_.size(); ++rank) {
      const std::vector<double> shares = lasting_shares(rank, windows);
      double total = 0;
      for (std::size_t index = 0; index < levels.size(); ++index) {
        total += shares[index] * levels[index].weight;
        if (shares[index] > levels[index].share) levels[index] = {rank, shares[index], levels[index].weight};
      }
      busiest = std::max(busiest, total);
    }
    const std::optional<Change> growth = growth_in(levels, windows);
    return growth ? growth : movement_in(levels, windows, busiest);
  }

  static double slowest_effort(const std::vector<Level>& levels) {
    double effort = 0;
    for (const Level& level : levels) effort += level.share * level.weight;
    return effort;
  }

  [[nodiscard]] bool is_costly(double cost, const std::vector<Level>& levels) const {
    return cost >= std::max(kLeastPartOfEffort * slowest_effort(levels), least_cost_);
  }

  /// The lead has to last to the end: a rank that lost its core for a while is no drift.
  [[nodiscard]] std::optional<Change> growth_in(const std::vector<Level>& levels,
                                                const std::vector<Window>& windows) const {
    const std::size_t quarter = std::max<std::size_t>(levels.size() / 4, 1);
    const auto usual_from = [&](std::size_t first) {
      std::vector<double> shares;
      for (const Level& level : std::span{levels}.subspan(first, quarter)) shares.push_back(level.share);
      return quantile(std::move(shares), 0.5);
    };
    const double start = std::max(usual_from(0), 1.0);
    double cost = 0;
    for (const Level& level : levels) cost += std::max(level.share - start, 0.0) * level.weight;
    if (usual_from(levels.size() - quarter) - start < kLeastChange || !is_costly(cost, levels))
      return std::nullopt;
    return Change{false, {0, windows[quarter - 1].end}, {windows[windows.size() - quarter].first, ranges_}};
  }

  /// It costs what the slowest rank of each window takes beyond the one that is busiest in all.
  [[nodiscard]] std::optional<Change> movement_in(const std::vector<Level>& levels,
                                                  const std::vector<Window>& windows, double busiest) const {
    const auto first = std::ranges::max_element(levels, {}, &Level::share);
    const auto second = std::ranges::max_element(
        levels, {}, [&](const Level& level) { return level.slowest == first->slowest ? 0 : level.share; });
    if (!is_costly(slowest_effort(levels) - busiest, levels) || second->slowest == first->slowest ||
        second->share < 1 + kLeastChange)
      return std::nullopt;
    return Change{true, windows[static_cast<std::size_t>(std::min(first, second) - levels.begin())],
                  windows[static_cast<std::size_t>(std::max(first, second) - levels.begin())]};
  }

  const Effort::Region& region_;
  std::vector<std::vector<double>> by_rank_;

  double least_cost_;
  std::size_t ranges_;
  std::vector<double> means_;  ///< By range.
  std::vector<double> noise_;  ///< By rank.
};

/// Only then can a rank not make up for a region in the ones beside it.
bool is_between_meetings(const Definitions& definitions, const Effort::Region& region) {
  if (!region.key || std::ranges::count(region.is_on_rank, false) > 0) return false;
  const auto is = [&](const Border& border, CallKind kind) {
    return border.is_call() && kind_of(definitions.regions[border.region]) == kind;
  };
  const auto is_step_edge = [&](const Border& border) {
    return border.region == kStepEdge || is(border, CallKind::Progress);
  };
  const RegionKey& key = *region.key;
  return is(key.to, CallKind::Meeting) &&
         (is(key.from, CallKind::Meeting) || is(key.from, CallKind::Phase) || is_step_edge(key.from));
}

/// The region with most of the lead that the slowest rank has in that window.
const Effort::Region& culprit_in(const Effort& effort, Window window) {
  const std::size_t slowest = spread_of(times_in(effort.whole, window)).holder;
  return *std::ranges::max_element(effort.regions, {}, [&](const Effort::Region& region) {
    const std::vector<Nanoseconds> times = times_in(region, window);
    return static_cast<double>(times[slowest]) - spread_of(times).mean;
  });
}

std::string source_near(const Definitions& definitions, const Effort& effort, const Effort::Region& region) {
  const RegionKey key = region.key.value_or(RegionKey{});
  for (const Border& border : {key.to, key.from, effort.loop.head}) {
    if (std::string source = source_of(definitions, border); !source.empty()) return source;
  }
  return "";
}

/// The figures in the text are plain sums, as in the tables.
Drift described(const Definitions& definitions, const Effort& effort, const Effort::Region& region,
                const Change& change) {
  const auto lead_in = [&](Window window) {
    const Spread spread = spread_of(times_in(region, window));
    return fmt::format("{} in {} (rank {})", percent_text(spread.imbalance()),
                       steps_text(window.steps(effort)), rank_at(effort, spread.holder));
  };
  const bool is_whole = &region == &effort.whole;
  const Effort::Region& culprit = is_whole ? culprit_in(effort, change.late) : region;
  std::string text = fmt::format("The imbalance {}: the slowest rank is above the mean by {}, and by {}.",
                                 change.moves ? "moves between ranks" : "grows with the steps",
                                 lead_in(change.early), lead_in(change.late));
  if (culprit.key) {
    text += fmt::format(" {} the work {}.", is_whole ? "The largest part is in" : "That is in",
                        printable(region_text(definitions, *culprit.key)));
  }
  return {std::move(text), source_near(definitions, effort, culprit), loss_of(region) / 1e9};
}

}  // namespace
}  // namespace effort

std::optional<Drift> drift_of(const Definitions& definitions, const Effort& effort) {
  if (!effort.is_in_step || effort.shown.size() < 2 || effort.whole.total == 0 ||
      effort.ranges.size() < effort::kLeastWindows * effort::kLeastRangesInWindow)
    return std::nullopt;
  const double least_cost =
      std::max({effort::kLeastCost, effort::kLeastPartOfSteps * static_cast<double>(effort.span),
                effort::kLeastPartOfRun * static_cast<double>(definitions.wall_time())});
  const auto drift_in = [&](const Effort::Region& region) -> std::optional<Drift> {
    const auto change = effort::Shares{region, least_cost}.find_change();
    return change ? std::optional{effort::described(definitions, effort, region, *change)} : std::nullopt;
  };
  std::optional<Drift> largest = drift_in(effort.whole);
  if (largest) return largest;
  for (const Effort::Region& region : effort.regions) {
    if (!effort::is_between_meetings(definitions, region)) continue;
    std::optional<Drift> drift = drift_in(region);
    if (drift && (!largest || drift->seconds > largest->seconds)) largest = std::move(drift);
  }
  return largest;
}

}  // namespace tracefold
