// How a thread's dealings with the other threads of its rank become calls.
#include <numeric>

#include "analysis/waits/thread_reader.hpp"

namespace tracefold::waits {

/// An operation of a lock or thread is a part of the library's call around it. Any other ends a stay. True if
/// that makes a call.
[[gnu::noinline]] bool ThreadReader::read_thread_operation(const Event& event) {
  const std::size_t before = syncs().size();
  sync_finder_.read(event);
  const bool is_sync = syncs().size() > before;
  const bool is_of_team = event.kind <= EventKind::TeamEnd;
  if (!is_sync && !is_of_team) return false;
  communicates_ |= is_sync;
  if (!is_of_team && event.kind != EventKind::TaskEnd && stack_.back().traits.is_thread_runtime) {
    is_sync_stay_ = true;
    return false;
  }
  const bool begins_team = event.kind == EventKind::TeamBegin;
  is_sync_stay_ |=
      (begins_team && (is_idle_ || is_forking_)) || (is_sync && event.kind == EventKind::ThreadBegin);
  const bool was_a_call = end_stay(event.time);
  is_forking_ = event.kind == EventKind::TeamFork;
  is_idle_ = sync_finder_.is_idle();
  if (begins_team) own_paths_.emplace_back(stack_.size() - 1, stack_.back().spot.path);
  if (event.kind == EventKind::TeamEnd && !own_paths_.empty()) {
    const auto [depth, path] = own_paths_.back();
    own_paths_.pop_back();
    if (depth + 1 == stack_.size()) next_guess_ = std::size_t{2} * (stack_.back().spot.path = path);
  }
  return was_a_call;
}

[[gnu::noinline]] void ThreadReader::pass_gate(bool is_last) {
  const std::size_t before = syncs().size();
  const bool is_first = next_guess_ == std::size_t{2} * stack_.back().spot.path;
  sync_finder_.end_stay(stack_.back().traits.gate, is_first, is_last);
  if (syncs().size() > before) communicates_ = is_sync_stay_ = true;
}

void ThreadReader::go_on_from(const ThreadReader& master, PathId path) {
  const PathId own = grafts_.find_or_add(joined_key(master.call_.location, path), [&] {
    std::vector<RegionId> regions;
    for (PathId each = path; each != CallTree::kTop; each = master.tree_[each].parent)
      regions.push_back(master.tree_[each].region);
    return std::accumulate(regions.rbegin(), regions.rend(), CallTree::kTop,
                           [this](PathId parent, RegionId region) { return child_of(parent, region); });
  });
  stack_.back().spot.path = own;
  next_guess_ = std::size_t{2} * own;
}

}  // namespace tracefold::waits
