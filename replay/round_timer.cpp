#include "replay/round_timer.hpp"

#include <algorithm>

namespace tracefold::replay {
namespace {

/// Ranks that sleep or work between polls until a message comes have their waiting in their calls already.
/// Drawing who is slow would add it a second time.
bool polls_fill_the_waits(std::span<const Rhythm> rhythms, std::span<const RoundTotals> all_totals) {
  // The rounds with the polls count as waiting too, so the polls can be half of it at most.
  constexpr double kLeastShare = 1.0 / 3;
  double waiting = 0;
  double polling = 0;
  for (std::size_t at = 0; at < all_totals.size(); ++at) {
    waiting += rhythms[at % rhythms.size()].excess.value() * all_totals[at].measured;
    polling += all_totals[at].uneven_polling;
  }
  return polling > kLeastShare * waiting;
}

}  // namespace

RoundTimer::RoundTimer(const RoundTotals& totals, double slowest)
    : lead_per_spin_{totals.spinning > 0 ? std::min(1.0, (slowest - totals.own) / totals.spinning) : 0} {
  slowest_ = (totals.own + lead_per_spin_ * totals.spinning) / totals.rounds;
}

RhythmSampler::Time RoundTimer::next(double spinning) {
  if (sampler_) return sampler_->next();
  const double time = slowest_ - lead_per_spin_ * spinning - owed_;
  owed_ = std::max(0.0, -time);
  return {time + owed_};
}

JobRounds::JobRounds(const tfold::Reader& file, std::span<const RoundTotals> all_totals, std::uint64_t seed,
                     Spins spins) {
  if (all_totals.empty() || polls_fill_the_waits(file.rhythms(), all_totals)) return;
  const std::vector<Location>& locations = file.definitions().locations;
  rhythms_.resize(file.rhythms().size());
  for (std::size_t index = 0; index < rhythms_.size(); ++index) {
    std::vector<RhythmSampler::Member> members;
    double spinning = 0;
    for (std::uint32_t location = 0; location < locations.size(); ++location) {
      const RoundTotals& totals = all_totals[locations[location].rank * rhythms_.size() + index];
      if (locations[location].mpi_span == 0 || totals.rounds == 0) continue;
      members.push_back({location, totals.own, totals.measured});
      spinning += totals.spinning;
    }
    if (members.empty()) continue;
    Shared& shared = rhythms_[index];
    shared.slowest = RhythmSampler::slowest_total(file.rhythms()[index], members);
    double waiting = 0;
    double computing = 0;
    for (const RhythmSampler::Member& member : members) {
      waiting += shared.slowest - member.total;
      computing += member.total;
    }
    // Spins that outweigh the computing are not all dropped, since they may be the program's work.
    if (spins == Spins::Dropped && spinning < computing) spinning = 0;
    if (2 * spinning <= waiting || spinning == 0)
      shared.ensemble.emplace(file.rhythms()[index], members, seed);
  }
}

std::map<RoundKey, RoundTimer> JobRounds::timers_of(std::uint32_t location, const Survey& survey) const {
  std::map<RoundKey, RoundTimer> timers;
  if (rhythms_.empty()) return timers;
  for (const auto& [key, index] : survey.rhythm_of) {
    const Shared& shared = rhythms_[index];
    timers.emplace(key, shared.ensemble ? RoundTimer{RhythmSampler{*shared.ensemble, location}}
                                        : RoundTimer{survey.rhythms[index], shared.slowest});
  }
  return timers;
}

}  // namespace tracefold::replay
