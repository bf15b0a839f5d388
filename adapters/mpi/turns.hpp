// The order between a process's threads, as far as a replay needs it.
//
// A lane is a sequence of operations whose order matters, such as the collectives of a communicator. When one
// passes from a thread to another, the call that takes it over ends in an op::Turn. Its `lane` is the number
// of the earlier thread. Its `before` counts that thread's operations, beyond those that earlier turns named;
// it is negative, and later turns do not build on it, if the two calls overlapped. A thread's first turn has
// a `before` of 0 and gives its own number, unless it is thread 0, which started MPI.
#pragma once

#include <pthread.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "model/flat_map.hpp"
#include "model/operations.hpp"

namespace tracefold::mpi {

class Turns {
 public:
  /// `calls_overlap` under MPI_THREAD_MULTIPLE.
  explicit Turns(bool calls_overlap);

  /// Before a call; leave() needs the result.
  std::uint64_t enter() { return calls_overlap_ ? enter_among_others() : UINT64_MAX; }
  /// Returns whether the call has to end with leave().
  bool note(EventKind kind, std::span<const std::int64_t> fields) {
    if (kind == EventKind::Argument || kind == EventKind::Layout) return false;
    if (!calls_overlap_ && threads_seen_ == 1 && is_first_thread()) [[likely]] {
      ++first_->operations;
      return false;
    }
    note_lanes(kind, fields);
    return true;
  }
  /// The turns to record. A call's operations enter their lanes together, so that turns form no cycle.
  std::span<const op::Turn> leave(std::uint64_t entered);

 private:
  /// The end of one call.
  struct Mark {
    std::int64_t thread = -1;
    std::int64_t operations = 0;
    std::uint64_t clock = 0;
  };
  struct Lane {
    Mark last;
    std::vector<Mark> guests;  ///< Since `last`: those whose order among each other does not matter.
  };
  struct Use {
    std::uint64_t lane;
    std::int64_t comm;
    bool is_guest;
  };
  struct Thread {
    std::int64_t number = 0;
    std::int64_t operations = 0;
    std::int64_t noted = 0;  ///< In the current call.
    bool is_introduced = false;
    std::vector<Use> uses;
    std::vector<op::Turn> turns;
    FlatMap<std::uint64_t, std::int64_t> followed;  ///< By thread: the operations that turns have named.
  };

  [[nodiscard]] bool is_first_thread() const { return pthread_equal(pthread_self(), first_id_) != 0; }
  Thread& own_thread();
  std::uint64_t enter_among_others();
  void note_lanes(EventKind kind, std::span<const std::int64_t> fields);
  void take(const Use& use, const Mark& own);
  void forget_old_lanes();

  const bool calls_overlap_;
  const pthread_t first_id_ = pthread_self();
  std::mutex mutex_;
  std::deque<Thread> threads_{1};
  Thread* const first_ = &threads_.front();
  std::atomic<std::size_t> threads_seen_ = 1;
  std::atomic<std::uint64_t> clock_ = 0;
  std::vector<std::pair<Mark, std::int64_t>> earlier_;  ///< What one call follows, and on which communicator.
  // Lanes are kept for two generations. Any other is taken to have been used by all of `forgotten_`.
  FlatMap<std::uint64_t, Lane> recent_;
  FlatMap<std::uint64_t, Lane> older_;
  std::vector<Mark> recent_users_;
  std::vector<Mark> older_users_;
  std::vector<Mark> forgotten_;
};

}  // namespace tracefold::mpi
