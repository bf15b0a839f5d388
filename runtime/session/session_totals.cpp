// How a session tells the time in a region while the program runs.
#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/session/region_index.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

void Session::keep_totals() noexcept {
  if (!is_recording() || keeps_totals_.exchange(true)) return;
  const OwnWork own_work;
  FirstFailure{}.attempt([this] {
    for (ThreadRecorder* thread : all_threads()) thread->keep_totals();
  });
}

double Session::seconds_in(std::string_view region) noexcept {
  if (!is_recording()) return 0;
  keep_totals();
  const Ticks start = clock_.now();
  Nanoseconds time = 0;
  try {
    const OwnWork own_work;
    static constinit std::mutex mutex;
    const std::scoped_lock lock{mutex};
    static auto* const index = new RegionIndex;
    for (const auto& [thread, regions] : index->find(region, all_threads())) {
      const ThreadRecorder::RegionTime own = thread->time_in(regions);
      time += own.time;
      if (own.is_muted) {
        warn("tracefold_view has the time of '" + std::string{region} +
             "' only until it was muted; use a user region, or TRACEFOLD_THROTTLE=off");
      } else if (own.lacks_start) {
        warn("tracefold_view lacks the visits of '" + std::string{region} +
             "' from before the code that calls it was loaded; add 'profile' to TRACEFOLD_MODE");
      }
    }
  } catch (...) {
    warn("out of memory: tracefold_view has given too short a time");
  }
  append_record(header_of(RecordType::Pause), kNow, std::array{start});
  return to_seconds(time);
}

}  // namespace tracefold
