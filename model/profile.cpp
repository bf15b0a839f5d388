#include "model/profile.hpp"

#include <algorithm>

namespace tracefold {

void PathTotals::add(const PathTotals& other) {
  visits += other.visits;
  inclusive += other.inclusive;
  shortest = std::min(shortest, other.shortest);
  longest = std::max(longest, other.longest);
  traffic.add(other.traffic);
}

void Profile::grow() {
  totals_.grow_to(tree_.size());
  counters_.grow_to(tree_.size() * counter_count_);
}

void Profile::add(const Profile& other) {
  const std::vector<PathId> ids = tree_.add_all(other.tree_);
  grow();
  for (PathId path = 0; path < ids.size(); ++path) {
    totals(ids[path]).add(other.totals(path));
    for (std::size_t i = 0; i < other.counter_count_; ++i) counters(ids[path])[i] += other.counters(path)[i];
  }
  annotations_.add(other.annotations_, ids);
}

Profile Profile::translated(std::span<const RegionId> regions, std::span<const std::uint32_t> kept) const {
  Profile result{kept.size()};
  const std::vector<PathId> ids = result.tree_.add_all(tree_, regions);
  result.grow();
  for (PathId path = 0; path < ids.size(); ++path) {
    result.totals(ids[path]).add(totals(path));
    for (std::size_t i = 0; i < kept.size(); ++i) result.counters(ids[path])[i] += counters(path)[kept[i]];
  }
  result.annotations_.add(annotations_, ids);
  return result;
}

void ProfileBuilder::correct_guess(std::size_t guess, PathId parent, RegionId region) {
  guesses_[guess] = {region, profile_.child(parent, region)};
  guesses_.grow_to(2 * profile_.tree().size());
}

/// A counter's total is the sum of its values at the Leaves less the sum of those at the Enters.
void ProfileBuilder::count(const Event& event, PathId path) {
  for (std::size_t i = 0; i < event.size; ++i) {
    const auto value = static_cast<std::uint64_t>(event.data[i]);
    profile_.counters(path)[i] += event.kind == EventKind::Leave ? value : 0 - value;
  }
}

void ProfileBuilder::consume(std::span<const Event> events) {
  for_each_lane(events, [this](std::span<const Event> part) {
    Lane lane{*this};
    for (const Event& event : part) {
      if (event.kind == EventKind::Enter) {
        lane.enter(event.region, event.site, event.time);
        count(event, lane.path());
      } else if (event.kind == EventKind::Leave) {
        if (lane.path() == CallTree::kTop) throw Error{"a region is left that was never entered"};
        count(event, lane.path());
        profile_.annotations().end_visit(lane.path(), event.time);
        lane.leave(event.region, event.time);
      } else if (is_annotation(event.kind)) {
        profile_.annotations().note(lane.path(), event);
      } else {
        lane.operation(event);
      }
    }
  });
}

void ProfileBuilder::resume_parameters(const Profile& earlier) {
  for (Annotations::Setting setting : earlier.annotations().open()) {
    std::size_t depth = 0;
    for (PathId path = setting.place.path; path != CallTree::kTop; path = earlier.tree()[path].parent)
      ++depth;
    if (depth >= stack_.size()) throw Error{"a parameter belongs to no open region"};
    setting.place.path = stack_[depth].path;
    profile_.annotations().reopen(setting);
  }
}

void ProfileBuilder::finish() {
  stack_.shrink_to_fit();
  guesses_ = GrowingArray<Guess>{};
}

}  // namespace tracefold
