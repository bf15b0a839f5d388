// Prints the longest time between two calls of a workload, in seconds, and the number of calls.
//   gaps loop|tree CALLS LEAST_SECONDS
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>

#include "calls.h"
#include "tree.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

Clock::time_point last_call;
Clock::duration longest_gap;

/// Whether the scheduler took the processor away since the last time this was asked. A thread that waits, for
/// a disk or a lock, gives it up instead.
bool was_preempted() {
  static long known = 0;
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  const bool changed = usage.ru_nivcsw != known;
  known = usage.ru_nivcsw;
  return changed;
}

}  // namespace

void watch() {
  constexpr std::chrono::microseconds kShortestPreemption{2};
  const Clock::time_point now = Clock::now();
  const Clock::duration gap = now - last_call;
  last_call = now;
  if (gap < kShortestPreemption) return;
  if (!was_preempted()) longest_gap = std::max(longest_gap, gap);
  last_call = Clock::now();
}

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: gaps loop|tree CALLS LEAST_SECONDS\n", stderr);
    return 2;
  }
  const auto workload = std::string{argv[1]} == "tree" ? hooked_tree : hooked_loop;
  const std::vector<Node> nodes = make_tree();
  Walker walker{nodes.data(), 1, 0};

  // A thread's first event may start the recorder, which is not a drain.
  workload(&walker, 1);
  was_preempted();
  longest_gap = {};
  const Clock::time_point start = last_call = Clock::now();
  do {
    workload(&walker, std::stoull(argv[2]));
  } while (Clock::now() - start < Seconds{std::stod(argv[3])});
  std::printf("%.9f %ju\n", Seconds{longest_gap}.count(), static_cast<std::uintmax_t>(walker.calls));
}
