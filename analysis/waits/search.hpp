// Finds the waits in a trace with timestamps, their causes, and the critical path.
#pragma once

#include "analysis/waits/figures.hpp"
#include "model/stream.hpp"
#include "model/team.hpp"

namespace tracefold::waits {

struct Outcome {
  CallTree tree;
  std::vector<ThreadResult> threads;  ///< By location. Cells with the same metric and path add up.
  std::vector<Bytes> efforts;
};

/// Replaying ranks in several processes takes a round of letters for each step of the program, which pays
/// once each has about so many ranks. With fewer, all processes read and the root replays.
inline constexpr std::size_t kRanksWorthAReplayer = 48;

/// Collective; only the root gets the outcome. The team's send() must not wait for the receiver, and a
/// process that throws must end the others.
Outcome search(Team& team, EventSource& source, std::size_t ranks_worth_a_replayer = kRanksWorthAReplayer);

}  // namespace tracefold::waits
