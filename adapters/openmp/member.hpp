// One thread's part in OpenMP's teams and tasks, whichever runtime tells of it.
#pragma once

#include <atomic>
#include <vector>

#include "adapters/openmp/constructs.hpp"
#include "model/operations.hpp"
#include "model/support/flat_map.hpp"
#include "model/thread_operations.hpp"
#include "runtime/hooks/thread_hooks.hpp"
#include "runtime/own_work.hpp"

namespace tracefold::openmp {

/// The parallel regions of one master, inside one team, that have the same size.
struct ThreadTeam {
  std::int64_t number;
  const ThreadTeam* parent;
  ThreadTeam* next;                             ///< Of the same level.
  std::vector<std::atomic<Farewell*>> workers;  ///< Of the latest region, by index.
  std::atomic<std::int64_t> regions_run = 0;
};

/// A thread's stay in one parallel region, or outside all of them. It is used again for the next at its
/// depth. The master's level also stands for the region as a whole.
struct Level {
  Level* outer = nullptr;
  Level* inner = nullptr;
  const DescribedRegion* parallel = nullptr;
  const DescribedRegion* last_barrier = nullptr;
  Word site = 0;
  std::atomic<ThreadTeam*> teams = nullptr;  ///< That it has been the master of.
  const ThreadTeam* outer_team = nullptr;

  // Workers read the above, and the rest changes meanwhile.
  std::array<Word, 8> padding{};
  ThreadTeam* team = nullptr;
  std::int64_t index = 0;
  const DescribedRegion* work = nullptr;  ///< The work-sharing construct that is open.
  bool is_in_barrier = false;             ///< The last one.
};

struct TaskName {
  std::int64_t creator = op::kUnknown;
  std::int64_t generation = op::kUnknown;
};

/// Never destroyed, like the thread's recorder.
class Member {
 public:
  /// Null on a thread that records nothing.
  static Member* own() noexcept {
    if (!is_listening()) [[unlikely]] {
      return nullptr;
    }
    return own_ != nullptr ? own_ : make();
  }

  /// What the other members need for begin_team(). Null if the region is not recorded.
  Level* fork(Word code, Word site, std::int64_t requested) noexcept;
  void begin_team(Level& fork, std::int64_t index, std::int64_t size) noexcept;
  void enter_last_barrier() noexcept;
  /// A worker may put this off until it is needed again, and gets its master's time.
  void end_team() noexcept;
  void join(const Level& fork) noexcept;

  void begin_work(const DescribedRegion& region, Word site, Ticks ticks = kNow) noexcept;
  void end_work() noexcept;

  /// Its record has the time of the event before.
  TaskName create_task() noexcept;
  static void begin_task(const DescribedRegion& region, TaskName name) noexcept;
  static void end_task(const DescribedRegion& region, bool is_complete) noexcept;

  [[nodiscard]] Level& level() const { return *level_; }
  [[nodiscard]] bool is_worker() const { return level_->index != 0; }
  [[nodiscard]] bool has_been_dismissed() const { return is_worker() && farewell_->is_due(); }

  /// What a later call has to end, the innermost last.
  struct Open {
    const DescribedRegion* region;
    const Level* level;
    const void* task = nullptr;
    const void* suspended_task = nullptr;
  };
  /// For so many pushes. False if memory is short.
  bool make_room(std::size_t count) noexcept;
  bool push(const Open& open) noexcept;
  /// Null unless it is of this level.
  [[nodiscard]] const Open* top() const {
    return !open_.empty() && open_.back().level == level_ ? &open_.back() : nullptr;
  }
  void pop() {
    running_tasks_ -= open_.back().task != nullptr ? 1 : 0;
    open_.pop_back();
  }

  /// For the regions that tasks run in. Deep inside other tasks they have no place in the code, or else a
  /// recursion would have a call path for every task.
  [[nodiscard]] const DescribedRegion& task_region(Construct construct, Word code) const {
    constexpr int kDeepestWithPlace = 3;
    return region_of(construct, running_tasks_ < kDeepestWithPlace ? code : 0);
  }

 private:
  static Member* make() noexcept;
  Level* next_level() noexcept;
  std::int64_t count_missed(const ThreadTeam& team) noexcept;

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Member* own_ = nullptr;

  Level outside_;
  Level* level_ = &outside_;
  Farewell* farewell_ = nullptr;  ///< Once it has been a worker.
  FlatMap<std::uint64_t, std::int64_t>
      regions_met_;  ///< By team: its count after the latest with this thread.
  std::uint32_t tasks_created_ = 0;
  int running_tasks_ = 0;
  bool names_tasks_ = false;
  std::vector<Open> open_;
};

}  // namespace tracefold::openmp
