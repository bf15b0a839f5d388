#include "replay/order.hpp"

#include <algorithm>
#include <thread>

#include "replay/roles.hpp"

namespace tracefold::replay {
namespace {

/// Most waits are shorter than falling asleep and waking up.
bool wait(std::condition_variable& signal, Order::Lock& lock, Order::Patience patience, auto is_over) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kAwake{100};
  if (is_over()) return true;
  for (const auto bedtime = Clock::now() + kAwake; Clock::now() < bedtime;) {
    lock.unlock();
    std::this_thread::yield();
    lock.lock();
    if (is_over()) return true;
  }
  if (patience) return signal.wait_for(lock, *patience, is_over);
  signal.wait(lock, is_over);
  return true;
}

}  // namespace

Order::Order(const Sharing& sharing, std::size_t threads) : sharing_{sharing}, threads_(threads) {
  for (const auto& [id, object] : sharing.objects) {
    if (object.has_several_users) objects_[id] = {!object.is_made, object.uses};
  }
}

void Order::read_turns(Thread& own, const RecordedCall& call) const {
  own.turns.clear();
  own.overlapping.clear();
  for (const RecordedCall::Operation& operation : call.operations) {
    if (operation.kind != EventKind::Turn) continue;
    const auto turn = operation.as<op::Turn>();
    const auto other = sharing_.thread_by_number.find(turn.lane);
    if (turn.before == 0 || other == sharing_.thread_by_number.end()) continue;
    std::int64_t& followed = own.followed[other->second];
    if (turn.before > 0) {
      followed = wrapping_add(followed, turn.before);
      own.turns.push_back({other->second, followed});
    } else {
      own.overlapping.push_back({other->second, wrapping_add(followed, wrapping_mul(turn.before, -1))});
    }
  }
}

bool Order::reach(const std::vector<Goal>& goals, Lock& lock, Patience patience) {
  return std::ranges::all_of(goals, [&](const Goal& goal) {
    Thread& other = threads_[goal.thread];
    return wait(other.moved, lock, patience, [&] { return other.operations >= goal.operations; });
  });
}

void Order::await_subjects(const RecordedCall::Operation& operation, std::size_t thread, Lock& lock) {
  const std::int64_t* fields = operation.fields.data();
  if (const auto used = objects_.find(object_used_by(operation.kind, fields)); used != objects_.end())
    wait(changed_, lock, {}, [&] { return used->second.exists; });
  const std::int64_t request = request_in(operation.kind, fields, FieldRole::Request);
  if (request == op::kNoRequest) return;
  const auto starter = sharing_.thread_by_range.find(range_of_request(request));
  if (starter == sharing_.thread_by_range.end() || starter->second == thread) return;
  Thread& other = threads_[starter->second];
  wait(other.moved, lock, {}, [&] { return other.newest_request >= request; });
}

bool Order::await(std::size_t thread, const RecordedCall& call, Lock& lock) {
  Thread& own = threads_[thread];
  read_turns(own, call);
  reach(own.turns, lock, {});
  bool ends_a_request = false;  // Freeing a persistent request ends its start too.
  for (const RecordedCall::Operation& operation : call.operations) {
    await_subjects(operation, thread, lock);
    ends_a_request = ends_a_request || request_ended_by(operation.kind, operation.fields.data()) != 0;
    if (operation.kind == EventKind::Restart || (operation.kind == EventKind::Release && !ends_a_request))
      wait(changed_, lock, {}, [&] { return !active_.contains(operation.as<op::Restart>().handle); });
  }
  return !own.overlapping.empty();
}

bool Order::await_overlapping(std::size_t thread, Lock& lock, Patience patience) {
  return reach(threads_[thread].overlapping, lock, patience);
}

bool Order::is_in_use(std::int64_t object) const {
  const auto shared = objects_.find(object);
  return shared != objects_.end() && shared->second.uses_left > 0;
}

bool Order::await_last_use(std::int64_t object, Lock& lock, Patience patience) {
  return wait(changed_, lock, patience, [&] { return !is_in_use(object); });
}

void Order::pass(std::size_t thread, const RecordedCall& call) {
  if (call.operations.empty()) return;
  Thread& own = threads_[thread];
  std::optional<std::int64_t> restarted;
  for (const RecordedCall::Operation& operation : call.operations) {
    const std::int64_t* fields = operation.fields.data();
    if (counts_for_turns(operation.kind) && own.operations < INT64_MAX) ++own.operations;
    if (operation.kind == EventKind::Restart) restarted = operation.as<op::Restart>().handle;
    if (const std::int64_t started = request_in(operation.kind, fields, FieldRole::NewRequest)) {
      own.newest_request = std::max(own.newest_request, started);
      if (const auto handle = std::exchange(restarted, std::nullopt)) {
        active_[*handle] = started;
        handle_by_start_[started] = *handle;
      }
    }
    if (const auto ended = handle_by_start_.extract(request_ended_by(operation.kind, fields))) {
      active_.erase(ended.mapped());
      changed_.notify_all();
    }
    if (const auto made = objects_.find(object_made_by(operation.kind, fields)); made != objects_.end()) {
      made->second.exists = true;
      changed_.notify_all();
    }
    const auto used = objects_.find(object_used_by(operation.kind, fields));
    if (used != objects_.end() && !frees_object(operation.kind) && --used->second.uses_left == 0)
      changed_.notify_all();
  }
  own.moved.notify_all();
}

void Order::finish(std::size_t thread) {
  Thread& own = threads_[thread];
  own.operations = own.newest_request = INT64_MAX;
  own.moved.notify_all();
}

}  // namespace tracefold::replay
