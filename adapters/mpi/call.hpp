// One MPI call of the program, as the structs in semantics/ see it.
#pragma once

#include <mpi.h>

#include <type_traits>

#include "adapters/mpi/core_link.hpp"
#include "adapters/mpi/job.hpp"
#include "adapters/mpi/note_writer.hpp"

namespace tracefold::mpi {

inline bool moves_data(const LibraryCall& function) {
  return function.role != RegionRole::Function && function.role != RegionRole::FileMetadata;
}

/// A wrapper keeps this in registers, provided that no function that is out of line gets its address. That is
/// why those that do rare work are static.
class Call {
 public:
  Call(const LibraryCall& function, note::Mark mark, const void* frame, const void* site)
      : function_{function}, mark_{mark}, before_{hooks_.nesting()}, is_lean_{false}, job_{Job::current()} {
    hooks_.set_nesting(Nesting::InCall);
    if (is_nested()) withdraw_note();
    if (before_ != Nesting::InBinding) hooks_.enter(function, address_of(frame), address_of(site));
    if (job_ != nullptr) entered_ = job_->turns.enter();
  }
  /// A lean call, whose enter is recorded already. Its clock is the processor's counter, it is not nested,
  /// and it makes operations only if Turns::is_alone().
  Call(const LibraryCall& function, note::Mark mark, Hooks hooks, Nesting before)
      : hooks_{hooks}, function_{function}, mark_{mark}, before_{before}, is_lean_{true} {
    hooks_.set_nesting(Nesting::InCall);
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  /// Also runs if an error handler throws.
  [[gnu::always_inline]] ~Call() {
    if (ends_note_) withdraw_note();
    if (may_take_turns_) record_turns(*job_, entered_);
    if (before_ == Nesting::InBinding) {
      CoreLink::wrapper_state().returned_in_binding = has_returned_ ? returned_ : kNow;
    } else {
      hooks_.leave(has_returned_ ? returned_ : hooks_.or_now(kNow), before_);
    }
    hooks_.set_nesting(before_);
  }

  /// Makes the real call. The time that describing it takes afterwards is not charged to MPI.
  template <class Function, class... Arguments>
  auto forward(Function* real, Arguments... arguments) {
    ends_note_ = true;
    const auto result = (*real)(arguments...);
    returned_ = is_lean_ || hooks_.is_fast() ? read_counter() : host().now();
    has_returned_ = true;
    return result;
  }

  /// Runs `describe` if the call has succeeded; returns `result`.
  template <class Describe>
  int on_success(int result, Describe describe) noexcept {
    safely([&] {
      if (result == MPI_SUCCESS) [[likely]] {
        describe();
      } else if (moves_data(function_)) {
        note_failure();
      }
    });
    return result;
  }

  /// For a blocking call: a function that gives what `measure` finds out about the arguments. That is
  /// normally put off until the call has accepted them, but another thread may have freed them by then.
  template <class Measure>
  auto settled(Measure measure) noexcept {
    return Settled<Measure>{measure, may_overlap()};
  }

  /// No exception of Tracefold's may reach the program.
  template <class Step>
  static void safely(Step step) noexcept {
    try {
      step();
    } catch (...) {
      note_lack_of_memory();
    }
  }

  void note_failure() { note_failure_of(function_); }
  static void note_failure_of(const LibraryCall& function);
  [[nodiscard]] const LibraryCall& function() const { return function_; }

  /// Records an operation at the time of the call's start, or of its end. One on a communicator that
  /// reaches beyond this job has no meaning in its trace.
  template <class Operation>
  void at_start(const Operation& operation) {
    record(operation, 0);
  }
  template <class Operation>
  void at_end(const Operation& operation) {
    record(operation, returned_);
  }

  /// Before a call that may block: notes what it waits for.
  void await(const auto&... awaited) {
    if (NoteWriter writer = notes()) [[likely]] {
      writer.begin();
      std::size_t count = 0;
      (writer.list(count++, awaited), ...);
      writer.publish(blocking_head().plus(count));
    }
  }
  /// `number` counts the collectives of the communicator, window or file, or is 0 if they are not counted.
  note::Awaited join(std::int64_t comm, std::uint32_t number, std::int64_t root = op::kAnyPeer) {
    if (const NoteWriter writer = notes(); writer && number != 0) [[likely]] {
      writer.note_collective(comm, number);
    }
    return note::Awaited::of(note::Kind::Collective, comm, root, number, mark_);
  }
  note::Awaited join(const CommInfo& comm, std::int64_t root = op::kAnyPeer) {
    return join(comm.id, comm.collectives == nullptr ? 0 : ++*comm.collectives, root);
  }
  void note_send(const note::Awaited& send) {
    if (const NoteWriter writer = notes()) [[likely]] {
      writer.note_send(send);
    }
  }
  /// After a poll that found nothing. If this is true, what it polled for has to be listed.
  [[nodiscard]] bool polled_in_vain() {
    ends_note_ = false;
    NoteWriter writer = notes();
    return writer && writer.note_poll(note::Head::of(note::State::Polls, mark_,
                                                     may_overlap() ? note::Head::kAmongThreads : 0),
                                      returned_);
  }
  static void list_polled(note::Awaited awaited) noexcept;
  [[nodiscard]] NoteWriter notes() const { return NoteWriter{hooks_.waits()}; }
  /// `own_requests` are those of the call's that are still in the table.
  [[nodiscard]] note::Head blocking_head(std::size_t own_requests = 0) const {
    if (may_overlap()) return note::Head::of(note::State::Blocks, mark_, note::Head::kAmongThreads);
    const bool has_others = requests().count_unshared() > own_requests;
    return note::Head::of(note::State::Blocks, mark_, has_others ? note::Head::kHasOtherRequests : 0);
  }
  [[nodiscard]] note::Mark mark() const { return mark_; }

  /// What is known of the call's one communicator, before the call has shown that the handle is valid.
  CommInfo peek(MPI_Comm handle) {
    peeked_ = communicators().find_quickly(handle);
    if (peeked_ != nullptr) [[likely]] {
      return *peeked_;
    }
    return communicators().find_known(handle);
  }
  CommInfo comm(MPI_Comm handle) {
    if (const CommInfo* info = find_quickly(handle)) [[likely]] {
      return *info;
    }
    return look_up(handle);
  }
  std::int64_t comm_id(MPI_Comm handle) {
    if (const CommInfo* info = find_quickly(handle)) [[likely]] {
      return info->id;
    }
    return look_up(handle).id;
  }
  static CommunicatorTable& communicators() { return Job::current()->communicators; }
  static RequestTable& requests() { return Job::current()->requests; }
  [[nodiscard]] bool is_nested() const { return before_ == Nesting::InCall; }
  /// Whether other threads may be in MPI at the same time.
  [[nodiscard]] bool may_overlap() const { return !is_lean_ && requests().is_shared_by_threads(); }
  MpiHost& host() { return CoreLink::host(); }

 private:
  /// Unlike an optional, it costs no stores while it is empty.
  template <class Measure>
  class Settled {
   public:
    Settled(Measure measure, bool is_due) noexcept : measure_{measure} {
      if (!is_due) return;
      safely([this] {
        early_ = measure_();
        is_early_ = true;
      });
    }
    auto operator()() const { return is_early_ ? early_ : measure_(); }

   private:
    Measure measure_;
    bool is_early_ = false;
    std::invoke_result_t<Measure> early_;
  };

  void withdraw_note() {
    if (const NoteWriter writer = notes()) [[likely]] {
      writer.withdraw();
    }
  }

  const CommInfo* find_quickly(MPI_Comm handle) {
    return peeked_ != nullptr ? peeked_ : communicators().find_quickly(handle);
  }

  template <class Operation>
  void record(const Operation& operation, Ticks ticks) {
    if constexpr (requires { operation.comm; }) {
      if (operation.comm == op::kNoComm && Operation::kKind != EventKind::CommCreate) return;
    }
    hooks_.operation(Operation::kKind, ticks, fields_of(operation));
    if (is_lean_) return Turns::note_alone(Operation::kKind);
    if (job_ == nullptr) job_ = Job::current();  // A call may start the job.
    if (job_ != nullptr && job_->turns.note(Operation::kKind, fields_of(operation))) may_take_turns_ = true;
  }

  static CommInfo look_up(MPI_Comm handle);
  static void note_lack_of_memory() noexcept;
  static void record_turns(Job& job, std::uint64_t entered) noexcept;

  Hooks hooks_;
  const LibraryCall& function_;
  note::Mark mark_;
  Nesting before_;
  bool is_lean_;
  bool has_returned_ = false;
  bool may_take_turns_ = false;
  bool ends_note_ = false;
  const CommInfo* peeked_ = nullptr;
  Job* job_ = nullptr;
  std::uint64_t entered_ = 0;
  Ticks returned_ = 0;
};

}  // namespace tracefold::mpi
