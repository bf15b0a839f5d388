#include "compression/timing_groups.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

namespace tracefold {
namespace {

using Timing = Variants<Histogram>;

// Shares of a location's run time that sharing one histogram would misplace.
constexpr double kNoticeable = 0.005;
constexpr double kNeverHidden = 0.02;
/// Time in MPI follows from the other ranks' computing, so it counts for less.
constexpr double kWeightInMpi = 0.25;
constexpr std::size_t kMostGroups = 8;

constexpr double kHistogramBits = 96;
constexpr double kBitsPerLocation = 32;
constexpr double kBitsPerEdge = 6;
constexpr double kSpareBits = 256;

void renumber(Timing& timing, std::span<const std::uint32_t> renumbered) {
  timing.append(std::exchange(timing.runs, {}), renumbered);
}

void sort_by_mean(Timing& timing) {
  std::vector<std::uint32_t> order(timing.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&timing](std::uint32_t group) { return timing.values[group].mean(); });
  std::vector<std::uint32_t> renumbered(order.size());
  std::vector<Histogram> sorted;
  for (const std::uint32_t group : order) {
    renumbered[group] = static_cast<std::uint32_t>(sorted.size());
    sorted.push_back(std::move(timing.values[group]));
  }
  timing.values = std::move(sorted);
  renumber(timing, renumbered);
}

/// Of a group with the next.
struct Join {
  std::uint32_t group = 0;
  double misplaced = 0;  ///< A share of one location's time.
  double saved_bits = 0;
};

std::vector<Join> possible_joins(const Timing& timing, RunLength length) {
  // Loops that are a tiny part of the run do not make every wobble in them an imbalance.
  constexpr Nanoseconds kLeastPart = 50;
  const auto whole = static_cast<double>(length.whole + 1);
  const auto repeated = static_cast<double>(std::max(length.repeated, length.whole / kLeastPart) + 1);
  const std::vector<std::uint64_t> sizes = timing.sizes();
  std::vector<Join> joins;
  for (std::uint32_t group = 0; group + 1 < sizes.size(); ++group) {
    const Histogram& low = timing.values[group];
    const Histogram& high = timing.values[group + 1];
    const auto lows = static_cast<double>(sizes[group]);
    const auto highs = static_cast<double>(sizes[group + 1]);
    const double visits =
        std::max(static_cast<double>(low.count) / lows, static_cast<double>(high.count) / highs);
    joins.push_back(
        {group, (high.mean() - low.mean()) * visits / (visits > 1 ? repeated : whole),
         kHistogramBits + lows * std::log2(1 + highs / lows) + highs * std::log2(1 + lows / highs)});
  }
  return joins;
}

void join_with_next(Timing& timing, std::uint32_t group) {
  std::vector<std::uint32_t> renumbered(timing.values.size());
  for (std::uint32_t old = 0; old < renumbered.size(); ++old) renumbered[old] = old > group ? old - 1 : old;
  timing.values[group].merge(timing.values[group + 1]);
  timing.values.erase(timing.values.begin() + group + 1);
  renumber(timing, renumbered);
}

struct Candidate {
  double loss_per_bit;
  Timing* timing;
  double weight;
  Join join;
  bool operator<(const Candidate& other) const { return loss_per_bit > other.loss_per_bit; }
};

}  // namespace

void merge_timing(Timing& timing, Timing higher, RunLength length) {
  std::vector<std::uint32_t> renumbered(higher.values.size());
  std::iota(renumbered.begin(), renumbered.end(), timing.values.size());
  std::ranges::move(higher.values, std::back_inserter(timing.values));
  timing.append(higher.runs, renumbered);
  sort_by_mean(timing);
  while (timing.values.size() > 1) {
    const Join closest = std::ranges::min(possible_joins(timing, length), {}, &Join::misplaced);
    if (closest.misplaced > kNoticeable && timing.values.size() <= kMostGroups) return;
    join_with_next(timing, closest.group);
  }
}

void thin_timing_groups(FoldedTrace& trace, std::span<const Region> regions) {
  std::priority_queue<Candidate> candidates;
  const auto offer = [&](Timing& timing, double weight) {
    std::vector<Candidate> own;
    for (const Join& join : possible_joins(timing, trace.length)) {
      if (weight * join.misplaced < kNeverHidden)
        own.push_back({weight * join.misplaced / join.saved_bits, &timing, weight, join});
    }
    if (!own.empty()) candidates.push(*std::ranges::min_element(own, {}, &Candidate::loss_per_bit));
  };
  const auto bits_of = [](const Timing& timing) {
    const std::vector<std::uint64_t> sizes = timing.sizes();
    const auto all = static_cast<double>(std::reduce(sizes.begin(), sizes.end()));
    double bits = -kHistogramBits;
    for (const std::uint64_t size : sizes)
      bits += kHistogramBits + static_cast<double>(size) * std::log2(all / static_cast<double>(size));
    return bits;
  };

  double excess = -kSpareBits - kBitsPerLocation * static_cast<double>(trace.members.size());
  for_each_edge(trace, [&](const FlowNode& node, const Step& /*step*/, Edge& edge) {
    excess -= kBitsPerEdge;
    if (edge.timing.values.size() < 2) return;
    excess += bits_of(edge.timing);
    offer(edge.timing,
          node.region != kNone && regions[node.region].paradigm == Paradigm::Mpi ? kWeightInMpi : 1);
  });
  while (excess > 0 && !candidates.empty()) {
    const Candidate cheapest = candidates.top();
    candidates.pop();
    join_with_next(*cheapest.timing, cheapest.join.group);
    excess -= cheapest.join.saved_bits;
    offer(*cheapest.timing, cheapest.weight);
  }
}

}  // namespace tracefold
