#include "replay/survey.hpp"

#include <algorithm>
#include <cmath>

namespace tracefold::replay {
namespace {

/// A sum of gaps whose factor is not yet known.
struct Sum {
  double measured = 0;
  double hooks = 0;

  void add(const auto& gap) {
    measured += gap.measured;
    hooks += gap.hooks;
  }
  [[nodiscard]] double own(double factor) const { return factor * measured - std::min(factor, 1.0) * hooks; }
};

struct Rounds {
  std::uint64_t count = 0;
  Sum computing;
  double spinning = 0;
  double polling = 0;  ///< Between repeated polls that are no spin.
  double squared_polling = 0;

  [[nodiscard]] double uneven_polling() const {
    return std::sqrt(std::max(0.0, static_cast<double>(count) * squared_polling - polling * polling));
  }
};

/// Calls, and the other events between them.
struct Counts {
  double calls = 0;
  double events = 0;
  double spins_to_wait = 0;

  /// A slower poll delays nothing if the rank only waits. Part of each call's hooks is timed as MPI.
  [[nodiscard]] Nanoseconds delay_of(const RankTimes& times, HookCosts costs) const {
    const double in_mpi =
        std::min(calls * static_cast<double>(costs.event) / 1e3, static_cast<double>(times.in_mpi));
    const double share = calls > 0 ? 1 - 2 * spins_to_wait / (2 * calls + events) : 1;
    return static_cast<Nanoseconds>(share * (static_cast<double>(times.paused + times.hooks) + in_mpi));
  }
};

void find_rhythms(const std::vector<Rhythm>& rhythms, const std::map<RoundKey, Rounds>& kinds,
                  Survey& found) {
  found.rhythms.resize(rhythms.size());
  for (std::size_t index = 0; index < rhythms.size(); ++index) {
    for (const RoundKey& key : rhythms[index].keys) {
      const Rounds& own = kinds.at(key);
      if (own.count != rhythms[index].rounds() || !found.rhythm_of.emplace(key, index).second) continue;
      found.rhythms[index] = {static_cast<double>(own.count), own.computing.own(found.factor),
                              own.computing.measured * found.factor, own.spinning, own.uneven_polling()};
      break;
    }
  }
}

}  // namespace

Survey survey(const tfold::Reader& file, std::uint32_t location, const Options& options) {
  const Location& recorded = file.definitions().locations[location];
  Survey found{.sites = SiteTable{file.definitions()}};
  std::map<RoundKey, Rounds> kinds;
  for (const Rhythm& rhythm : file.rhythms()) {
    for (const RoundKey& key : rhythm.keys) kinds[key];
  }

  Sum all;
  std::vector<Sum> before_sites(found.sites.rows.size());
  Rounds open;
  Counts counts;
  GapReader gaps{file, location, options, 1};
  Gap gap;
  for (gaps.read(gap, UINT64_MAX); !gap.call.is_in_finalize; gaps.read(gap, UINT64_MAX)) {
    all.add(gap);
    const std::size_t row = found.sites.note(gap.call.region, gap.call.site, gap.call.repeats);
    before_sites[row].add(gap);
    found.sites.rows[row].recorded.in_mpi += static_cast<double>(gap.call.duration);
    counts.calls += static_cast<double>(gap.call.repeats);
    counts.events += static_cast<double>(gap.call.events_before);
    if (gap.is_waiting) counts.spins_to_wait += static_cast<double>(gap.call.repeats);
    if (gap.is_spin) {
      open.spinning += static_cast<double>(gap.call.compute_before + gap.call.duration);
    } else {
      open.computing.add(gap);
      open.polling += gap.is_repeat ? gap.measured : 0;
    }
    if (!gap.ends_round) continue;
    if (const auto kind = kinds.find(*gap.ends_round); kind != kinds.end()) {
      ++kind->second.count;
      kind->second.computing.add(open.computing);
      kind->second.spinning += open.spinning;
      kind->second.polling += open.polling;
      kind->second.squared_polling += open.polling * open.polling;
    }
    open = {};
  }
  all.add(gap);

  const Nanoseconds outside =
      recorded.mpi_span - std::min(recorded.mpi_span, recorded.mpi_time + recorded.paused);
  if (!file.has_timestamps() && recorded.mpi_span > 0 && all.measured > 0)
    found.factor = static_cast<double>(outside) / all.measured;
  found.times = {
      .wall = recorded.mpi_span,
      .in_mpi = recorded.mpi_time,
      .paused = recorded.paused,
      .hooks = std::min(outside, static_cast<Nanoseconds>(std::min(found.factor, 1.0) * all.hooks))};
  found.times.delay = counts.delay_of(found.times, file.definitions().run.hook_costs);
  for (std::size_t row = 0; row < before_sites.size(); ++row)
    found.sites.rows[row].recorded.compute = before_sites[row].own(found.factor);
  if (options.draws == Draws::Coupled && recorded.mpi_span > 0) find_rhythms(file.rhythms(), kinds, found);
  return found;
}

}  // namespace tracefold::replay
