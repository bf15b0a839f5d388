#pragma once

#include <memory>

#include "analysis/waits/script.hpp"
#include "analysis/waits/sync_finder.hpp"
#include "analysis/waits/tally.hpp"
#include "model/operations.hpp"
#include "model/support/progress.hpp"

namespace tracefold::waits {

/// One thread's totals, by its own call paths.
struct ThreadProfile {
  struct Row {
    CallTree::Path path;
    std::uint64_t visits = 0;
    Nanoseconds time = 0;
    Nanoseconds unexamined = 0;
  };
  std::vector<Row> rows{Row{}};
};

/// Cuts one thread's events into calls. A call is the time between two enters or leaves that has operations
/// in it, so that the calls which a callback makes stand on their own.
class ThreadReader {
 public:
  struct Operation {
    Part part;  ///< With no role, it cancels its request if it `starts`, and else frees it.
    std::int64_t request = op::kNoRequest;
  };
  struct Absence {
    Instant from = 0;
    Instant until = 0;
  };

  /// `onlooker` is shown all events too, unless it is null.
  ThreadReader(Cast& cast, std::uint32_t location, std::unique_ptr<EventBatches> events, EventSink* onlooker,
               Progress& progress);

  /// Reads up to the end of the next call. False after the ThreadEnd.
  bool advance();
  [[nodiscard]] const Call& call() const { return call_; }
  std::vector<Operation>& operations() { return operations_; }
  [[nodiscard]] const std::vector<Sync>& syncs() const { return sync_finder_.syncs(); }
  /// A worker that has just begun in a team goes on in its master's call path, so that theirs can be
  /// compared.
  void go_on_from(const ThreadReader& master, PathId path);
  void move_shares_to(std::vector<Share>& shares) { shares_.move_to(shares); }

  /// The longest stretch since then in which the thread gave MPI no chance to move a message.
  [[nodiscard]] Absence longest_absence_since(Instant time) const;
  [[nodiscard]] const ThreadProfile& profile() const { return profile_; }

 private:
  struct Frame {
    Spot spot;
    Traits traits;
  };
  struct Guess {
    RegionId region = kNone;
    PathId path = 0;
  };

  bool fetch();
  void note_pause(const Event& event);
  bool end_stay(Nanoseconds time);
  void end_call(Nanoseconds time);
  void enter(const Event& event);
  PathId child_of(PathId parent, RegionId region);
  bool read_thread_operation(const Event& event);
  void pass_gate(bool is_last);
  [[nodiscard]] bool drives_progress(Nanoseconds length) const;
  void note_absence(Nanoseconds back_out);
  void add_operation(const Event& event);
  void add_message(const Event& event, Part::Role role, bool starts, bool ends, std::int64_t request);
  void add_collective(const op::CollectiveDone& call, bool starts, bool ends);
  [[nodiscard]] Instant instant_of(Nanoseconds time) const;

  Cast& cast_;
  std::uint32_t rank_;
  const Process& process_;
  bool drifts_;
  Nanoseconds to_instant_;  ///< Unless it does.
  std::unique_ptr<EventBatches> source_;
  EventSink* onlooker_;
  Progress& progress_;
  const Event* next_ = nullptr;
  const Event* end_ = nullptr;

  CallTree tree_;
  ThreadProfile profile_;
  std::vector<Guess> guesses_{2};  ///< For each path, what was last entered first inside it, and after it.
  std::size_t next_guess_ = 0;
  std::vector<Frame> stack_{Frame{}};

  Nanoseconds stay_begin_;
  Nanoseconds last_event_;
  Nanoseconds first_pause_ = 0;
  Nanoseconds other_pauses_ = 0;
  Nanoseconds left_mpi_;
  std::vector<std::pair<Nanoseconds, Nanoseconds>> absences_;  ///< Each longer than all after it.

  Call call_;
  Nanoseconds last_pause_ = 0;  ///< At the end of that call. It counts for the next.
  ShareSum shares_;
  std::vector<Operation> operations_;
  bool communicates_ = false;

  bool has_siblings_;
  SyncFinder sync_finder_;
  bool is_idle_;                           ///< As the stay began.
  bool is_forking_ = false;                ///< The stay began with a fork.
  bool is_sync_stay_ = false;              ///< All of the stay is a call among threads.
  FlatMap<std::uint64_t, PathId> grafts_;  ///< By master and its path.
  std::vector<std::pair<std::size_t, PathId>>
      own_paths_;  ///< For each open team: a depth, and its path before.
};

}  // namespace tracefold::waits
