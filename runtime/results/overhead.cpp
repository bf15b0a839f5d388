#include "runtime/results/overhead.hpp"

#include <algorithm>

#include "runtime/recorder/thread_recorder.hpp"

namespace tracefold {
namespace {

Nanoseconds hook_time(const RecordDecoder::Tally& tally, HookCosts costs) {
  const auto event = static_cast<double>(costs.event);
  // The measured cost of a call starts at the clock read after it, so the enter comes on top.
  const double call = event + static_cast<double>(costs.mpi_call);
  return static_cast<Nanoseconds>(
      (event * static_cast<double>(tally.region_events) + call * static_cast<double>(tally.library_calls)) /
      1000);
}

}  // namespace

Overhead overhead_of(std::span<ThreadRecorder* const> threads, HookCosts costs, StartUp start_up,
                     const ThreadRecorder* joined_on) {
  Overhead most;
  for (const ThreadRecorder* thread : threads) {
    const RecordDecoder::Tally tally = thread->tally();
    const Nanoseconds not_drains = thread == joined_on ? std::min(start_up.joining, tally.paused) : 0;
    const Overhead own{hook_time(tally, costs), tally.paused - not_drains, 0};
    if (own.total() > most.total()) most = own;
  }
  most.start_up = start_up.total;
  return most;
}

}  // namespace tracefold
