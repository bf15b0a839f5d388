#include "compression/rhythm/rhythm_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compression/delta_sampler.hpp"
#include "model/flat_map.hpp"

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

/// Takes a location's part of an outlier from its total, and returns that.
double take_outlier(const Rhythm::Outlier& outlier, double time, std::uint32_t location, double& total) {
  const double taken =
      std::min(time * (location == outlier.holder ? 1 : outlier.height.others.value()), total);
  total -= taken;
  return taken;
}

}  // namespace

double RhythmSampler::slowest_total(const Rhythm& rhythm, std::span<const Member> members) {
  const Member& longest = *std::ranges::max_element(members, {}, &Member::total);
  double sum = 0;
  for (const Member& member : members) sum += member.total;
  return std::min(longest.total + rhythm.excess.value() * longest.measured, sum);
}

RhythmSampler::Ensemble::Ensemble(const Rhythm& rhythm, std::span<const Member> members, std::uint64_t seed)
    : rhythm_{&rhythm}, seed_{seed}, slowest_{slowest_total(rhythm, members)} {
  const Member& longest = *std::ranges::max_element(members, {}, &Member::total);
  const double mean = (slowest_ + longest.measured - longest.total) / static_cast<double>(rhythm.rounds());
  for (const Member& member : members) parts_.push_back({member, member.total});
  std::ranges::sort(parts_, {}, [](const Part& part) { return part.member.location; });
  for (const Rhythm::Outlier& outlier : rhythm.outliers) {
    const double time =
        outlier_times_.emplace_back(std::min(outlier.height.slowest.value() * mean, slowest_));
    slowest_ -= time;
    for (Part& part : parts_) take_outlier(outlier, time, part.member.location, part.ordinary_total);
  }
  for (const Part& part : parts_) slowest_ = std::max(slowest_, part.ordinary_total);
  choose_arcs();
}

/// A rank is fast in a share of the rounds that goes with how far it is ahead in all. The arcs lie end to
/// end, and cover the dial at least once, so that somebody is slow in every round.
void RhythmSampler::Ensemble::choose_arcs() {
  std::vector<double> leads;
  leads.reserve(parts_.size());
  for (const Part& part : parts_) leads.push_back(slowest_ - part.ordinary_total);
  const auto count = static_cast<double>(parts_.size());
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
  const double slow_at_once = std::min(rhythm_->slow_ranks.value() * count, count - 1);
  const double always =
      std::max(lead_to_cover(1), std::min(kMostLead * slowest_, lead_to_cover(slow_at_once)));
  // In a shuffled order, or neighbours would never be slow together.
  std::vector<std::size_t> order(parts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [this](std::size_t at) { return roll(seed_, 2 + parts_[at].member.location); });
  double covered = 0;
  for (const std::size_t at : order) {
    parts_[at].arc_start = covered - std::floor(covered);
    covered += parts_[at].arc = arc_for(leads[at], always);
  }
}

RhythmSampler::RhythmSampler(const Ensemble& ensemble, std::uint32_t location)
    : slices_{ensemble.rhythm_->rounds() - ensemble.rhythm_->outliers.size()},
      stride_{spreading_stride(slices_)},
      slice_{roll(ensemble.seed_, 0) % slices_},
      turns_{ensemble.rhythm_->lasting, slices_, fraction_of(roll(ensemble.seed_, 1))} {
  const Rhythm& rhythm = *ensemble.rhythm_;
  const Ensemble::Part& own = *std::ranges::lower_bound(
      ensemble.parts_, location, {}, [](const Ensemble::Part& part) { return part.member.location; });
  arc_start_ = own.arc_start;
  arc_ = own.arc;
  double total = own.member.total;
  for (std::size_t at = 0; at < rhythm.outliers.size(); ++at) {
    outliers_.emplace(outliers_.begin(), rhythm.outliers[at].round,
                      take_outlier(rhythm.outliers[at], ensemble.outlier_times_[at], location, total));
  }

  double heights = 0;
  for (const Rhythm::Bin& bin : rhythm.bins)
    heights += static_cast<double>(bin.rounds) * bin.height.slowest.value();
  for (const Rhythm::Bin& bin : rhythm.bins) {
    const double slow = bin.height.slowest.value() * ensemble.slowest_ / heights;
    bins_.push_back({.end = bin.rounds + (bins_.empty() ? 0 : bins_.back().end),
                     .slow = slow,
                     .lead = slow * std::max(1 - bin.height.others.value(), kLeastLead),
                     .speed = bin.rounds < slices_ / kRareBin ? 1 / static_cast<double>(bin.rounds) : 0,
                     .hand = fraction_of(roll(ensemble.seed_, 1))});
  }
  fit_total(total);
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
