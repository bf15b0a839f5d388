#include "replay/round_timer.hpp"

#include <algorithm>

namespace tracefold::replay {

RoundTimer::RoundTimer(const Rhythm& rhythm, std::span<const RoundTotals> by_rank,
                       const Definitions& definitions, std::uint32_t rank, std::uint64_t seed) {
  std::vector<RhythmSampler::Member> members;
  std::uint32_t own = 0;
  for (std::uint32_t location = 0; location < definitions.locations.size(); ++location) {
    const Location& where = definitions.locations[location];
    if (where.mpi_span == 0 || by_rank[where.rank].rounds == 0) continue;
    if (where.rank == rank) own = location;
    members.push_back({location, by_rank[where.rank].own, by_rank[where.rank].measured});
  }
  const double slowest = RhythmSampler::slowest_total(rhythm, members);
  double waiting = 0;
  double spinning = 0;
  for (const RoundTotals& totals : by_rank) {
    waiting += totals.rounds == 0 ? 0 : slowest - totals.own;
    spinning += totals.spinning;
  }
  if (2 * spinning <= waiting || spinning == 0) {
    sampler_.emplace(rhythm, members, own, seed);
    return;
  }
  const RoundTotals& totals = by_rank[rank];
  lead_per_spin_ = totals.spinning > 0 ? std::min(1.0, (slowest - totals.own) / totals.spinning) : 0;
  slowest_ = (totals.own + lead_per_spin_ * totals.spinning) / totals.rounds;
}

RhythmSampler::Time RoundTimer::next(double spinning) {
  if (sampler_) return sampler_->next();
  const double time = slowest_ - lead_per_spin_ * spinning - owed_;
  owed_ = std::max(0.0, -time);
  return {time + owed_};
}

}  // namespace tracefold::replay
