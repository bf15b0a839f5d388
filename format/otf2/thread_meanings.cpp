#include "format/otf2/thread_meanings.hpp"

#include "model/thread_operations.hpp"

namespace tracefold::otf2 {

std::int64_t ThreadMeanings::team_of(std::uint64_t comm) const {
  const auto found = archive_.teams.find(static_cast<OTF2_CommRef>(comm));
  return found == archive_.teams.end() ? op::kUnknown : found->second;
}

/// A thread that the team's group does not list is taken to be alone in it.
void ThreadMeanings::begin_team(std::uint64_t comm) {
  op::TeamBegin begin{team_of(comm), 0, 0, 1};
  if (begin.team != op::kUnknown) {
    const std::vector<std::uint64_t>& members = archive_.origin.teams[u64(begin.team)].locations;
    if (const auto own = std::ranges::find(members, location_); own != members.end()) {
      begin.index = own - members.begin();
      begin.size = std::ssize(members);
    }
  }
  stream_.add(begin);
}

/// Going back to a task that runs already, or to the implicit one, suspends those that began since.
void ThreadMeanings::switch_to(const Task& task) {
  const auto [team, creator, generation] = task;
  if (generation != 0 && std::find(running_.rbegin(), running_.rend(), task) == running_.rend()) {
    running_.push_back(task);
    return stream_.add(
        op::TaskBegin{static_cast<std::int64_t>(creator), static_cast<std::int64_t>(generation)});
  }
  for (; !running_.empty() && running_.back() != task && running_.back()[0] == team; running_.pop_back())
    stream_.add(op::TaskEnd{0});
}

void ThreadMeanings::complete(const Task& task) {
  if (running_.empty() || running_.back() != task) return;
  running_.pop_back();
  stream_.add(op::TaskEnd{1});
}

void ThreadMeanings::add(std::int64_t record, const RecordArguments& arguments) {
  using op::foreign;
  const auto second = static_cast<std::int64_t>(arguments[1]);
  const op::LockKind kind =
      arguments[0] == OTF2_PARADIGM_OPENMP ? op::LockKind::OpenMp : op::LockKind::Pthread;
  switch (record) {
    case foreign("thread_fork"): return stream_.add(op::TeamFork{second});
    case foreign("thread_join"): return stream_.add(op::TeamJoin{latest_team_});
    case foreign("thread_team_begin"): return begin_team(arguments[0]);
    case foreign("thread_team_end"):
      latest_team_ = team_of(arguments[0]);
      return stream_.add(op::TeamEnd{latest_team_});
    case foreign("thread_acquire_lock"): return stream_.add(op::LockAcquire{kind, second});
    case foreign("thread_release_lock"): return stream_.add(op::LockRelease{kind, second});
    case foreign("thread_task_create"):
      return stream_.add(op::TaskCreate{static_cast<std::int64_t>(arguments[2])});
    case foreign("thread_task_switch"): return switch_to({arguments[0], arguments[1], arguments[2]});
    case foreign("thread_task_complete"): return complete({arguments[0], arguments[1], arguments[2]});
    case foreign("thread_create"): return stream_.add(op::ThreadCreate{second});
    case foreign("thread_begin"): return stream_.add(op::ThreadBegin{second});
    case foreign("thread_wait"): return stream_.add(op::ThreadWait{second});
    case foreign("thread_end"): return stream_.add(op::ThreadEnd{second});
    default: return;
  }
}

}  // namespace tracefold::otf2
