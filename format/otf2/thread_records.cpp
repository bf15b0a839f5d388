#include "format/otf2/thread_records.hpp"

namespace tracefold::otf2 {
namespace {

constexpr OTF2_Paradigm kOpenMpCode = OTF2_PARADIGM_OPENMP;

OTF2_Paradigm paradigm_of(op::LockKind kind) {
  return kind == op::LockKind::OpenMp ? kOpenMpCode : OTF2_Paradigm{OTF2_PARADIGM_PTHREAD};
}

}  // namespace

ThreadRecords::ThreadRecords(EventFile& file, const References& references, const ThreadSurvey& survey,
                             std::uint32_t rank, std::uint32_t location)
    : file_{file},
      references_{references},
      process_{survey.process(rank)},
      location_{survey.location(location)} {
  if (location_ == nullptr) return;
  orders_ = ByteReader{location_->orders};
  next_dealt_ = location_->first_tasks;
}

void ThreadRecords::write(const Event& event) {
  if (process_ == nullptr || location_ == nullptr)
    throw Error{"the threads' teams and locks could not be worked out"};
  const Nanoseconds time = event.time;
  const std::int64_t first_field = event.values().front();
  switch (event.kind) {
    case EventKind::TeamFork:
      ++forks_;
      return file_.write<Tag::ThreadFork>(time, kOpenMpCode, u32(first_field));
    case EventKind::TeamJoin: return join(time);
    case EventKind::TeamBegin: return begin_team(time, event.as<op::TeamBegin>());
    case EventKind::TeamEnd: return end_team(time);
    case EventKind::TaskCreate: return create_task(time, first_field);
    case EventKind::TaskBegin: return begin_task(time, event.as<op::TaskBegin>());
    case EventKind::TaskEnd: return end_task(time, first_field != 0);
    case EventKind::LockAcquire: return acquire(time, event.as<op::LockAcquire>());
    case EventKind::LockRelease: return release(time, event.as<op::LockRelease>());
    case EventKind::ThreadCreate: return write_step<Tag::ThreadCreate>(time, first_field);
    case EventKind::ThreadWait: return write_step<Tag::ThreadWait>(time, first_field);
    case EventKind::ThreadBegin:
      own_sequence_ = first_field;
      return write_step<Tag::ThreadBegin>(time, first_field);
    default: return end_all(time);
  }
}

void ThreadRecords::end_all(Nanoseconds time) {
  while (!stays_.empty()) {
    while (forks_ > stays_.back().forks) join(time);
    end_team(time);
  }
  while (forks_ > 0) join(time);
  if (const auto sequence = std::exchange(own_sequence_, std::nullopt))
    write_step<Tag::ThreadEnd>(time, *sequence);
}

void ThreadRecords::begin_team(Nanoseconds time, const op::TeamBegin& begin) {
  const auto& lineups = process_->teams.at(begin.team).lineups;
  auto lineup = lineups.upper_bound(counts_.next(begin));
  if (lineup != lineups.begin()) --lineup;
  const auto members = static_cast<std::uint32_t>(process_->lineups[lineup->second].locations.size());
  stays_.push_back({begin.team, comm_of(lineup->second), members, {{u32(begin.index), 0}}, forks_});
  file_.write<Tag::ThreadTeamBegin>(time, stays_.back().comm);
}

void ThreadRecords::end_team(Nanoseconds time) {
  if (stays_.empty()) return;
  while (stays_.back().tasks.size() > 1) end_task(time, false);
  file_.write<Tag::ThreadTeamEnd>(time, stays_.back().comm);
  stays_.pop_back();
}

void ThreadRecords::join(Nanoseconds time) {
  if (forks_ == 0) return;
  --forks_;
  file_.write<Tag::ThreadJoin>(time, kOpenMpCode);
}

/// A team lacks the members that recorded nothing.
template <Tag kTag>
void ThreadRecords::write_task(Nanoseconds time, Task task) {
  file_.write<kTag>(time, stays_.back().comm, std::min(task.creator, stays_.back().members - 1),
                    task.generation);
}

// OTF2 has no tasks outside a team.
void ThreadRecords::create_task(Nanoseconds time, std::int64_t generation) {
  if (stays_.empty()) return;
  write_task<Tag::ThreadTaskCreate>(
      time, {stays_.back().tasks.front().creator,
             generation == op::kUnknown ? ++created_[stays_.back().team] : u32(generation)});
}

/// Any of the team's unnamed tasks that has not begun.
op::TaskBegin ThreadRecords::deal_task(std::int64_t team) {
  const std::uint64_t number = next_dealt_[team]++;
  const auto& creators = process_->teams.at(team).creators;
  if (creators.empty()) return {0, static_cast<std::int64_t>(number + 1)};
  const auto& [first, creator] = *std::prev(creators.upper_bound(number));
  return {creator, static_cast<std::int64_t>(number - first + 1)};
}

void ThreadRecords::begin_task(Nanoseconds time, op::TaskBegin begin) {
  if (stays_.empty()) return;
  if (begin.generation == op::kUnknown) begin = deal_task(stays_.back().team);
  stays_.back().tasks.push_back({u32(begin.creator), u32(begin.generation)});
  write_task<Tag::ThreadTaskSwitch>(time, stays_.back().tasks.back());
}

void ThreadRecords::end_task(Nanoseconds time, bool is_complete) {
  if (stays_.empty() || stays_.back().tasks.size() == 1) return;
  std::vector<Task>& tasks = stays_.back().tasks;
  if (is_complete) write_task<Tag::ThreadTaskComplete>(time, tasks.back());
  tasks.pop_back();
  write_task<Tag::ThreadTaskSwitch>(time, tasks.back());
}

void ThreadRecords::acquire(Nanoseconds time, const op::LockAcquire& lock) {
  order_ += orders_.signed_number();
  held_.find_or_add(lock_key(lock), [] { return 0U; }) = u32(order_);
  file_.write<Tag::ThreadAcquireLock>(time, paradigm_of(lock.kind), u32(lock.lock), u32(order_));
}

void ThreadRecords::release(Nanoseconds time, const op::LockRelease& lock) {
  const std::uint32_t* const order = held_.find(lock_key(lock));
  if (order == nullptr) return;
  file_.write<Tag::ThreadReleaseLock>(time, paradigm_of(lock.kind), u32(lock.lock), *order);
  held_.erase(lock_key(lock));
}

template <Tag kTag>
void ThreadRecords::write_step(Nanoseconds time, std::int64_t sequence) {
  file_.write<kTag>(time, comm_of(process_->contingent), u64(sequence));
}

}  // namespace tracefold::otf2
