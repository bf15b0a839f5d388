#include "adapters/openmp/member.hpp"

#include <mutex>

#include "adapters/threads/references.hpp"
#include "runtime/sampling/stack_source.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::openmp {
namespace {

/// False if memory is short.
bool allocate(auto change) noexcept {
  const SignalHold signals;
  const OwnWork own_work;
  try {
    change();
    return true;
  } catch (...) {
    Session::instance()->note_loss("out of memory: some of OpenMP's events are missing");
    return false;
  }
}

/// Sampling needs to know where a thread is, and its counters, which the fork's own record does not say.
void end_serial_code() {
  if (const HookGuard guard; guard) {
    stack_source->record_path(0);
    if (tracefold_hook_state.activity != Activity::Deaf)
      append_slowly(header_of(RecordType::Stack), kNow, std::array<Word, 1>{});
  }
}

ThreadTeam* find_team(const Level& fork, std::size_t size) {
  ThreadTeam* team = fork.teams.load(std::memory_order_acquire);
  while (team != nullptr && (team->workers.size() != size || team->parent != fork.outer_team))
    team = team->next;
  return team;
}

/// Only the members know the size, so the first of them makes it.
ThreadTeam* team_of(Level& fork, std::size_t size) {
  if (ThreadTeam* const known = find_team(fork, size)) [[likely]] {
    return known;
  }
  allocate([&] {
    static constinit std::mutex mutex;
    static constinit std::int64_t teams_made = 0;
    const std::scoped_lock lock{mutex};
    if (find_team(fork, size) != nullptr) return;
    fork.teams =
        new ThreadTeam{teams_made++, fork.outer_team, fork.teams, std::vector<std::atomic<Farewell*>>(size)};
  });
  return find_team(fork, size);
}

}  // namespace

Member* Member::make() noexcept {
  const Session* const session = Session::instance();
  if (session == nullptr || !session->is_recording()) return nullptr;
  if (tracefold_hook_state.recorder == nullptr && !threads::admit_thread()) return nullptr;
  // Which thread runs which task is as random as the times, and kept when they are.
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): allocate() has the handler.
  if (allocate([] { own_ = new Member; })) own_->names_tasks_ = session->keeps_events();
  return own_;
}

Level* Member::next_level() noexcept {
  if (level_->inner == nullptr) [[unlikely]] {
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new)
    allocate([this] { level_->inner = new Level{.outer = level_}; });
  }
  return level_->inner;
}

bool Member::make_room(std::size_t count) noexcept {
  return open_.size() + count <= open_.capacity() ||
         allocate([&] { open_.reserve(2 * open_.size() + count + 8); });
}

bool Member::push(const Open& open) noexcept {
  if (!make_room(1)) return false;
  open_.push_back(open);
  running_tasks_ += open.task != nullptr ? 1 : 0;
  return true;
}

Level* Member::fork(Word code, Word site, std::int64_t requested) noexcept {
  threads::keep_journal();
  Level* const fork = next_level();
  if (fork == nullptr) return nullptr;
  // A store, even of the same value, would take the line out of the workers' caches.
  const DescribedRegion* const parallel = &region_of(Construct::Parallel, code);
  if (fork->parallel != parallel || fork->site != site || fork->outer_team != level_->team) {
    fork->parallel = parallel;
    fork->last_barrier = &region_of(Construct::ImplicitBarrier, code);
    fork->site = site;
    fork->outer_team = level_->team;
  }
  if (stack_source != nullptr) end_serial_code();
  append_operation(op::TeamFork{requested}, kNow);
  return is_listening() ? fork : nullptr;
}

std::int64_t Member::count_missed(const ThreadTeam& team) noexcept {
  const auto key = static_cast<std::uint64_t>(team.number);
  std::int64_t* met = regions_met_.find(key);
  if (met == nullptr && !allocate([&] { met = &regions_met_.find_or_add(key, [] { return 0; }); })) return 0;
  const std::int64_t run = team.regions_run.load(std::memory_order_relaxed);
  return run - std::exchange(*met, run + 1);
}

void Member::begin_team(Level& fork, std::int64_t index, std::int64_t size) noexcept {
  if (index != 0) {
    if (is_worker()) end_team();
    if (farewell_ == nullptr) farewell_ = own_farewell(static_cast<std::uint64_t>(index));
    if (farewell_ == nullptr) return;
  }
  Level* const own = next_level();
  ThreadTeam* const team = index < size ? team_of(fork, static_cast<std::size_t>(size)) : nullptr;
  if (own == nullptr || team == nullptr) return;
  level_ = own;
  own->team = team;
  own->index = index;
  own->work = nullptr;
  own->is_in_barrier = false;
  if (index != 0) {
    own->parallel = fork.parallel;
    own->last_barrier = fork.last_barrier;
    std::atomic<Farewell*>& seat = team->workers[static_cast<std::size_t>(index)];
    if (seat.load(std::memory_order_relaxed) != farewell_) seat = farewell_;
    farewell_->promise(EventKind::TeamEnd, team->number);
  }
  const op::TeamBegin begin{team->number, count_missed(*team), index, size};
  const Ticks now = time_for_records();
  append_operation(begin, now);
  enter_region(*fork.parallel, 0, fork.site, now);
}

void Member::enter_last_barrier() noexcept {
  if (level_->team == nullptr) return;
  end_work();
  level_->is_in_barrier = true;
  enter_region(*level_->last_barrier);
}

void Member::end_team() noexcept {
  Level& own = *level_;
  if (own.team == nullptr) return;
  const Ticks end = has_been_dismissed() ? farewell_->time() : time_for_records();
  if (is_worker()) {
    farewell_->withdraw();
  } else {
    own.team->regions_run.store(own.team->regions_run.load(std::memory_order_relaxed) + 1,
                                std::memory_order_relaxed);
    for (const std::atomic<Farewell*>& seat : own.team->workers) {
      if (Farewell* const worker = seat.load(std::memory_order_acquire); worker != nullptr && end != kNow)
        worker->set_time(end);
    }
  }
  for (; top() != nullptr; pop()) {
    leave_region(*top()->region, end);
    if (top()->task != nullptr) append_operation(op::TaskEnd{1}, kAsBefore);
  }
  if (own.is_in_barrier) leave_region(*own.last_barrier, end);
  leave_region(*own.parallel, end);
  append_operation(op::TeamEnd{own.team->number}, kAsBefore);
  level_ = own.outer;
}

void Member::join(const Level& fork) noexcept {
  const bool has_just_ended = level_ == &fork;
  if (has_just_ended) end_team();
  append_operation(op::TeamJoin{fork.team == nullptr ? op::kUnknown : fork.team->number},
                   has_just_ended ? kAsBefore : kNow);
}

void Member::begin_work(const DescribedRegion& region, Word site, Ticks ticks) noexcept {
  end_work();
  level_->work = &region;
  enter_region(region, 0, site, ticks);
}

void Member::end_work() noexcept {
  if (const DescribedRegion* const work = std::exchange(level_->work, nullptr)) leave_region(*work);
}

TaskName Member::create_task() noexcept {
  // Generation 0 is the implicit task's.
  if (++tasks_created_ == 0) ++tasks_created_;
  const TaskName name = names_tasks_ ? TaskName{level_->index, tasks_created_} : TaskName{};
  append_operation(op::TaskCreate{name.generation}, kAsBefore);
  return name;
}

void Member::begin_task(const DescribedRegion& region, TaskName name) noexcept {
  const Ticks now = time_for_records();
  append_operation(op::TaskBegin{name.creator, name.generation}, now);
  enter_region(region, 0, 0, now);
}

void Member::end_task(const DescribedRegion& region, bool is_complete) noexcept {
  leave_region(region);
  append_operation(op::TaskEnd{is_complete ? 1 : 0}, kAsBefore);
}

}  // namespace tracefold::openmp
