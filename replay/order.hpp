#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "replay/sharing.hpp"

namespace tracefold::replay {

/// Makes the threads of a process wait for each other where the program's order mattered. Each wait is for
/// something that came earlier in the recorded run. Threads are named by their place in the plan.
class Order {
 public:
  using Lock = std::unique_lock<std::mutex>;
  using Patience = std::optional<std::chrono::milliseconds>;

  Order(const Sharing& sharing, std::size_t threads);

  /// Waits for what had ended before the call began: its turns, and the making of what it uses. Returns
  /// whether it also has turns after calls that overlapped with it.
  bool await(std::size_t thread, const RecordedCall& call, Lock& lock);
  // These return false if their patience ran out.
  bool await_overlapping(std::size_t thread, Lock& lock, Patience patience);
  bool await_last_use(std::int64_t object, Lock& lock, Patience patience);
  [[nodiscard]] bool is_in_use(std::int64_t object) const;

  /// The call has ended.
  void pass(std::size_t thread, const RecordedCall& call);
  void finish(std::size_t thread);

 private:
  struct Goal {
    std::size_t thread;
    std::int64_t operations;
  };
  struct Thread {
    std::int64_t operations = 0;
    std::int64_t newest_request = 0;
    std::condition_variable moved;
    std::map<std::size_t, std::int64_t> followed;
    std::vector<Goal> turns;
    std::vector<Goal> overlapping;
  };
  struct Object {
    bool exists;
    std::uint64_t uses_left;
  };

  void read_turns(Thread& own, const RecordedCall& call) const;
  bool reach(const std::vector<Goal>& goals, Lock& lock, Patience patience);
  void await_subjects(const RecordedCall::Operation& operation, std::size_t thread, Lock& lock);

  const Sharing& sharing_;
  std::deque<Thread> threads_;
  std::map<std::int64_t, Object> objects_;       ///< Those with several users.
  std::map<std::int64_t, std::int64_t> active_;  ///< Persistent requests: the id of the start, by handle.
  std::map<std::int64_t, std::int64_t> handle_by_start_;
  std::condition_variable changed_;  ///< Of objects and persistent requests.
};

}  // namespace tracefold::replay
