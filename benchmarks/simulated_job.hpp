// Runs many ranks in one thread, by turns, and keeps account of each one's time and heap.
#pragma once

#include <functional>
#include <vector>

#include "model/team.hpp"

namespace tracefold::benchmark {

struct RankCost {
  double seconds = 0;
  std::size_t peak_bytes = 0;
};

/// Call it once in a process.
std::vector<RankCost> simulate_job(int ranks, const std::function<void(Team&)>& member);

/// Runs `work` without charging its time to the calling rank. It must not wait for a message.
void untimed(const std::function<void()>& work);

}  // namespace tracefold::benchmark
