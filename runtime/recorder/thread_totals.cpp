// How a recorder tells the time in a region while its thread runs.
#include <algorithm>

#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"

namespace tracefold {

void ThreadRecorder::keep_totals() noexcept {
  const SignalHold signals;
  const std::scoped_lock lock{mutex_};
  if (!decoder_ || broken_ || sinks_.profile) return;
  regions_without_totals_ = catalog().regions().size();
  if (closed_) return;
  try {
    sinks_.profile.emplace(counters_.count()).consume(decoder_->open_regions());
    decoder_->set_shortcut(sinks_.shortcut_for(decoder_));
  } catch (...) {
    break_down();
  }
}

std::vector<Catalog::RegionSource> ThreadRecorder::catch_up(std::size_t known_regions) {
  const SignalHold signals;
  const std::scoped_lock lock{mutex_};
  try {
    if (!closed_ && !fresh_records().empty()) {
      decode_in_place();
      commit();
    }
  } catch (...) {
    break_down();
  }
  if (!decoder_ || broken_) return {};
  return {catalog().regions().begin() + static_cast<std::ptrdiff_t>(known_regions),
          catalog().regions().end()};
}

ThreadRecorder::RegionTime ThreadRecorder::time_in(std::span<const RegionId> regions) {
  const SignalHold signals;
  const std::scoped_lock lock{mutex_};
  RegionTime sum;
  if (broken_) return sum;
  for (const RegionId region : regions) {
    sum.is_muted |= catalog().regions()[region].muted_at != 0;
    sum.lacks_start |= region < regions_without_totals_;
  }
  if (!sinks_.profile) return sum;
  const auto is_wanted = [regions](RegionId region) {
    return std::ranges::find(regions, region) != regions.end();
  };

  // A recursion counts once.
  const Profile& totals = sinks_.profile->profile();
  std::vector<bool> is_inside(totals.tree().size());
  for (PathId path = 1; path < is_inside.size(); ++path) {
    const auto [parent, region] = totals.tree()[path];
    is_inside[path] = is_inside[parent] || is_wanted(region);
    if (is_inside[path] && !is_inside[parent]) sum.time += totals.totals(path).inclusive;
  }
  if (closed_) return sum;
  if (const std::optional<Nanoseconds> since = decoder_->open_since(is_wanted))
    sum.time += std::max(monotonic_now(), *since) - *since;
  return sum;
}

}  // namespace tracefold
