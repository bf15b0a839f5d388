// Makes the definitions of many processes those of one run.
#pragma once

#include "model/team.hpp"
#include "model/unifier.hpp"

namespace tracefold {

struct CommonDefinitions {
  /// Complete on rank 0. The others have the regions, sites and counters, so that their memory does not grow
  /// with the run, unless they asked for everything.
  Definitions definitions;
  IdMap own_ids;  ///< It maps communicators only where the definitions are complete.
  std::uint32_t first_location = 0;
};

/// `higher` holds the ranks that come right after those of `merged`, whose unifier that is. Returns what its
/// ids have become.
IdMap append_ranks(Definitions& merged, Unifier& unifier, Definitions higher);
/// After the last rank.
void settle_ranks(Definitions& merged);

/// Collective; throws on all ranks or on none. `own` describes this process as if it were a run of its own.
/// Only the counters that all processes have are kept. Its times of muting are on rank 0's clock; the
/// result's count from the start of the run.
CommonDefinitions agree_on_definitions(Team& team, const Definitions& own, bool all_need_everything);

}  // namespace tracefold
