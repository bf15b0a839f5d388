#include "model/profile.hpp"

#include <algorithm>

#include "model/progress.hpp"

namespace tracefold {

void PathTotals::add(const PathTotals& other) {
  visits += other.visits;
  inclusive += other.inclusive;
  shortest = std::min(shortest, other.shortest);
  longest = std::max(longest, other.longest);
  traffic.add(other.traffic);
}

void Profile::grow() {
  totals_.resize(tree_.size());
  counters_.resize(tree_.size() * counter_count_);
}

void Profile::add(const Profile& other) {
  const std::vector<PathId> ids = tree_.add_all(other.tree_);
  grow();
  for (PathId path = 0; path < ids.size(); ++path) {
    totals(ids[path]).add(other.totals(path));
    for (std::size_t i = 0; i < other.counter_count_; ++i) counters(ids[path])[i] += other.counters(path)[i];
  }
}

Profile Profile::translated(std::span<const RegionId> regions, std::span<const std::uint32_t> kept) const {
  Profile result{kept.size()};
  const std::vector<PathId> ids = result.tree_.add_all(tree_, regions);
  result.grow();
  for (PathId path = 0; path < ids.size(); ++path) {
    result.totals(ids[path]).add(totals(path));
    for (std::size_t i = 0; i < kept.size(); ++i) result.counters(ids[path])[i] += counters(path)[kept[i]];
  }
  return result;
}

void ProfileBuilder::consume(std::span<const Event> events) {
  // A counter's total is the sum of its values at the Leaves less the sum of those at the Enters.
  for (const Event& event : events) {
    Frame& top = stack_.back();
    if (event.kind == EventKind::Enter) {
      if (top.callee_region != event.region) {
        top.callee = profile_.child(top.path, event.region);
        top.callee_region = event.region;
      }
      const PathId path = top.callee;
      for (std::size_t i = 0; i < event.size; ++i)
        profile_.counters(path)[i] -= static_cast<std::uint64_t>(event.data[i]);
      Frame& entered = stack_.emplace_back();
      entered.path = path;
      entered.entered = event.time;
    } else if (event.kind == EventKind::Leave) {
      if (stack_.size() == 1) throw Error{"a region is left that was never entered"};
      const Nanoseconds time = event.time - top.entered;
      PathTotals& totals = profile_.totals(top.path);
      ++totals.visits;
      totals.inclusive += time;
      totals.shortest = std::min(totals.shortest, time);
      totals.longest = std::max(totals.longest, time);
      for (std::size_t i = 0; i < event.size; ++i)
        profile_.counters(top.path)[i] += static_cast<std::uint64_t>(event.data[i]);
      stack_.pop_back();
    } else {
      profile_.totals(top.path).traffic.add(event);
    }
  }
}

Profile profile_of(EventSource& source) {
  const std::size_t counters = source.definitions().counters.size();
  Profile sum{counters};
  Progress progress{"adding up", source.definitions().event_count()};
  for (std::uint32_t location = 0; location < source.definitions().locations.size(); ++location) {
    ProfileBuilder builder{counters};
    ProgressSink counted{progress, builder};
    source.read(location, counted);
    sum.add(builder.profile());
  }
  return sum;
}

}  // namespace tracefold
