#include "compression/rhythm/rhythm_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compression/delta_sampler.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold {
namespace {

constexpr std::uint64_t kRareBin = 32;
constexpr double kLeastLead = 0.004;

std::uint64_t roll(std::uint64_t seed, std::uint64_t purpose) {
  return mix_hash(mix_hash(seed, 1), purpose + 2);
}

double fraction_of(std::uint64_t bits) { return std::ldexp(static_cast<double>(bits >> 11U), -53); }

/// The least value up to `most` at which a rising function reaches `wanted`.
double solve(double most, double wanted, const auto& function) {
  constexpr int kHalvings = 60;
  double low = 0;
  for (int round = 0; round < kHalvings; ++round) {
    const double middle = (low + most) / 2;
    (function(middle) < wanted ? low : most) = middle;
  }
  return most;
}

}  // namespace

double RhythmSampler::slowest_total(const Rhythm& rhythm, std::span<const Member> members) {
  const Member& longest = *std::ranges::max_element(members, {}, &Member::total);
  double sum = 0;
  for (const Member& member : members) sum += member.total;
  return std::min(longest.total + rhythm.excess.value() * longest.measured, sum);
}

RhythmSampler::RhythmSampler(const Rhythm& rhythm, std::span<const Member> members, std::uint32_t location,
                             std::uint64_t seed)
    : slices_{rhythm.rounds() - rhythm.outliers.size()},
      stride_{spreading_stride(slices_)},
      slice_{roll(seed, 0) % slices_},
      turns_{rhythm.lasting, slices_, fraction_of(roll(seed, 1))} {
  const auto own =
      static_cast<std::size_t>(std::ranges::find(members, location, &Member::location) - members.begin());
  const Member& longest = *std::ranges::max_element(members, {}, &Member::total);
  double slowest = slowest_total(rhythm, members);
  const double mean = (slowest + longest.measured - longest.total) / static_cast<double>(rhythm.rounds());

  std::vector<double> totals;
  for (const Member& member : members) totals.push_back(member.total);
  for (const Rhythm::Outlier& outlier : rhythm.outliers) {
    const double time = std::min(outlier.height.slowest.value() * mean, slowest);
    slowest -= time;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const double part = members[i].location == outlier.holder ? 1 : outlier.height.others.value();
      const double taken = std::min(time * part, totals[i]);
      totals[i] -= taken;
      if (i == own) outliers_.emplace(outliers_.begin(), outlier.round, taken);
    }
  }
  slowest = std::max(slowest, std::ranges::max(totals));

  double heights = 0;
  for (const Rhythm::Bin& bin : rhythm.bins)
    heights += static_cast<double>(bin.rounds) * bin.height.slowest.value();
  for (const Rhythm::Bin& bin : rhythm.bins) {
    const double slow = bin.height.slowest.value() * slowest / heights;
    bins_.push_back({.end = bin.rounds + (bins_.empty() ? 0 : bins_.back().end),
                     .slow = slow,
                     .lead = slow * std::max(1 - bin.height.others.value(), kLeastLead),
                     .speed = bin.rounds < slices_ / kRareBin ? 1 / static_cast<double>(bin.rounds) : 0,
                     .hand = fraction_of(roll(seed, 1))});
  }
  choose_arc(members, totals, own, slowest, rhythm.slow_ranks.value(), seed);
  fit_total(totals[own]);
}

/// A rank is fast in a share of the rounds that goes with how far it is ahead in all. The arcs lie end to
/// end, and cover the dial at least once, so that somebody is slow in every round.
void RhythmSampler::choose_arc(std::span<const Member> members, std::span<const double> totals,
                               std::size_t own, double slowest, double slow_ranks, std::uint64_t seed) {
  std::vector<double> leads;
  leads.reserve(totals.size());
  for (const double total : totals) leads.push_back(slowest - total);
  const auto count = static_cast<double>(members.size());
  const auto arc_for = [](double lead, double always) {
    return lead > 0 ? std::max(0.0, 1 - lead / always) : 1;
  };
  const auto lead_to_cover = [&](double times) {
    return solve(count * std::ranges::max(leads) + 1, times, [&](double tried) {
      double arcs = 0;
      for (const double lead : leads) arcs += arc_for(lead, tried);
      return arcs;
    });
  };
  // The lead of a rank that is never slow. The more ranks are slow at once, the faster the rest must be, and
  // they cannot take less than no time.
  constexpr double kMostLead = 0.75;
  const double always =
      std::max(lead_to_cover(1),
               std::min(kMostLead * slowest, lead_to_cover(std::min(slow_ranks * count, count - 1))));
  // In a shuffled order, or neighbours would never be slow together.
  const auto place_of = [&](std::size_t member) { return roll(seed, 2 + members[member].location); };
  for (std::size_t member = 0; member < members.size(); ++member) {
    if (place_of(member) < place_of(own)) arc_start_ += arc_for(leads[member], always);
  }
  arc_start_ -= std::floor(arc_start_);
  arc_ = arc_for(leads[own], always);
}

void RhythmSampler::fit_total(double total) {
  // Beyond this many, the draws are as good as their averages.
  constexpr std::uint64_t kMostRehearsed = 1U << 21U;
  std::vector<double> rounds;
  std::vector<double> fast_rounds;
  for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
    rounds.push_back(static_cast<double>(bins_[bin].end - (bin == 0 ? 0 : bins_[bin - 1].end)));
    fast_rounds.push_back(slices_ > kMostRehearsed ? rounds.back() * (1 - arc_) : 0);
  }
  RhythmSampler rehearsal = *this;
  for (std::uint64_t slice = 0; slices_ <= kMostRehearsed && slice < slices_; ++slice) {
    if (const Draw drawn = rehearsal.draw(); !drawn.is_slow) ++fast_rounds[drawn.bin];
  }

  double all_slow = 0;
  for (std::size_t bin = 0; bin < bins_.size(); ++bin) all_slow += rounds[bin] * bins_[bin].slow;
  const auto saved_at = [&](double factor) {
    double saved = 0;
    for (std::size_t bin = 0; bin < bins_.size(); ++bin)
      saved += fast_rounds[bin] * std::min(factor * bins_[bin].lead, bins_[bin].slow);
    return saved;
  };
  const double factor = solve(1 / kLeastLead, all_slow - total, saved_at);
  const double reached = all_slow - saved_at(factor);
  const double rest = reached > 0 ? total / reached : 0;
  for (Bin& bin : bins_) {
    bin.fast = rest * std::max(0.0, bin.slow - factor * bin.lead);
    bin.slow *= rest;
  }
}

RhythmSampler::Draw RhythmSampler::draw() {
  slice_ += stride_;
  if (slice_ >= slices_) slice_ -= slices_;
  std::size_t index = 0;
  while (slice_ >= bins_[index].end) ++index;
  double hand = turns_.next();
  if (Bin& bin = bins_[index]; bin.speed != 0) {
    bin.hand += bin.speed;
    hand = bin.hand -= std::floor(bin.hand);
  }
  return {index, hand - arc_start_ + (hand < arc_start_ ? 1 : 0) < arc_};
}

RhythmSampler::Time RhythmSampler::next() {
  if (const std::uint64_t round = round_++; !outliers_.empty() && outliers_.back().first == round) {
    const double time = outliers_.back().second;
    outliers_.pop_back();
    return {time};
  }
  const Draw drawn = draw();
  const Bin& bin = bins_[drawn.bin];
  return drawn.is_slow ? Time{bin.slow, std::min(bin.lead, bin.slow)} : Time{bin.fast};
}

}  // namespace tracefold
