// The order between a process's threads, as far as a replay needs it.
//
// A lane is a sequence of operations whose order matters, such as the collectives of a communicator. When one
// passes from a thread to another, the call that takes it over ends in an op::Turn. Its `lane` is the number
// of the earlier thread. Its `before` counts that thread's operations, beyond those that earlier turns named;
// it is negative, and later turns do not build on it, if the two calls overlapped. A thread's first turn has
// a `before` of 0 and gives its own number, unless it is thread 0, which started MPI.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "model/operations.hpp"
#include "model/support/flat_map.hpp"
#include "runtime/hooks/library_hooks.hpp"

namespace tracefold::mpi {

class Turns {
 public:
  /// `calls_overlap` under MPI_THREAD_MULTIPLE.
  explicit Turns(bool calls_overlap);

  /// Whether the calling thread is the only one that has made operations, and no call can overlap with its
  /// own.
  static bool is_alone() { return lone_thread.load(std::memory_order_relaxed) == thread_anchor(); }
  /// All that an operation needs while is_alone().
  static void note_alone(EventKind kind) { lone_operations += counts(kind) ? 1 : 0; }
  /// From now on, no thread is_alone().
  static void end_solitude() { lone_thread = 0; }

  /// Before a call; leave() needs the result.
  std::uint64_t enter() { return calls_overlap_ ? enter_among_others() : UINT64_MAX; }
  /// Returns whether the call has to end with leave().
  bool note(EventKind kind, std::span<const std::int64_t> fields) {
    if (!counts(kind)) return false;
    if (is_alone()) {
      note_alone(kind);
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

  static constexpr bool counts(EventKind kind) {
    return kind != EventKind::Argument && kind != EventKind::Layout;
  }
  [[nodiscard]] bool is_first_thread() const { return thread_anchor() == first_id_; }
  Thread& own_thread();
  std::uint64_t enter_among_others();
  void note_lanes(EventKind kind, std::span<const std::int64_t> fields);
  void take(const Use& use, const Mark& own);
  void forget_old_lanes();

  // Static, so that a wrapper reaches them without a pointer. A process has one Turns in its life.
  static inline std::atomic<Word> lone_thread = 0;
  static inline std::int64_t lone_operations = 0;

  const bool calls_overlap_;
  const Word first_id_ = thread_anchor();
  std::mutex mutex_;
  std::deque<Thread> threads_{1};
  Thread* const first_ = &threads_.front();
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
