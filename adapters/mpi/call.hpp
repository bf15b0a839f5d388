// One MPI call of the program, as the structs in semantics/ see it.
#pragma once

#include <mpi.h>

#include <array>
#include <memory>
#include <string>
#include <tuple>

#include "adapters/mpi/job.hpp"
#include "runtime/hooks.hpp"

namespace tracefold::mpi {

inline bool moves_data(const LibraryCall& function) {
  return function.role != RegionRole::Function && function.role != RegionRole::FileMetadata;
}

class Call {
 public:
  Call(MpiHost& host, const LibraryCall& function, const void* frame, const void* site)
      : host_{host},
        function_{function},
        before_{host.enter(function, address_of(frame), address_of(site))},
        job_{Job::current()},
        entered_{job_ != nullptr ? job_->turns.enter() : 0} {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  /// Also runs if an error handler throws.
  ~Call() {
    if (may_take_turns_) [[unlikely]] {
      record_turns();
    }
    host_.leave(returned_ != 0 ? returned_ : kNow, before_);
  }

  /// Makes the real call. The time that describing it takes afterwards is not charged to MPI.
  template <class Function, class... Arguments>
  auto forward(Function* real, Arguments... arguments) {
    const auto result = (*real)(arguments...);
    returned_ = host_.now();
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
    std::optional<decltype(measure())> early;
    if (requests().is_shared_by_threads()) safely([&] { early = measure(); });
    return [early, measure] { return early ? *early : measure(); };
  }

  /// No exception of Tracefold's may reach the program.
  template <class Step>
  void safely(Step step) noexcept {
    try {
      step();
    } catch (...) {
      host_.note_gap("out of memory: some MPI calls are recorded without their messages");
    }
  }

  void note_failure() {
    host_.note_gap(std::string{function_.name} + " returned an error, so whatever it moved is not recorded");
  }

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

  CommInfo comm(MPI_Comm handle) {
    const CommInfo info = communicators().find(handle);
    if (!info.is_known() && handle != MPI_COMM_NULL)
      host_.note_gap("messages to and from processes outside MPI_COMM_WORLD are not recorded");
    return info;
  }
  static CommunicatorTable& communicators() { return Job::current()->communicators; }
  static RequestTable& requests() { return Job::current()->requests; }
  [[nodiscard]] bool is_nested() const { return before_ == Nesting::InCall; }
  MpiHost& host() { return host_; }

 private:
  template <class Operation>
  void record(const Operation& operation, Ticks ticks) {
    if constexpr (requires { operation.comm; }) {
      if (operation.comm == op::kNoComm && Operation::kKind != EventKind::CommCreate) return;
    }
    const auto fields = fields_of(operation);
    host_.operation(Operation::kKind, ticks, fields);
    if (job_ == nullptr) job_ = Job::current();  // A call may start the job.
    if (job_ != nullptr && job_->turns.note(Operation::kKind, fields)) may_take_turns_ = true;
  }

  [[gnu::noinline]] void record_turns() noexcept {
    safely([this] {
      for (const op::Turn& turn : job_->turns.leave(entered_))
        host_.operation(op::Turn::kKind, 0, fields_of(turn));
    });
  }

  MpiHost& host_;
  const LibraryCall& function_;
  Nesting before_;
  Job* job_;
  std::uint64_t entered_;
  Ticks returned_ = 0;
  bool may_take_turns_ = false;
};

/// The base of a meaning that only describes a call once it has succeeded, in a static `describe`.
template <class Meaning>
struct AfterSuccess {
  static int run(Call& call, auto* real, auto... arguments) {
    return call.on_success(call.forward(real, arguments...), [&] { Meaning::describe(call, arguments...); });
  }
};

template <std::size_t FromEnd>
auto argument_from_end(auto... arguments) {
  return std::get<sizeof...(arguments) - 1 - FromEnd>(std::tuple{arguments...});
}

/// Tells a non-blocking call from its blocking twin.
template <class... Arguments>
inline constexpr bool kEndsInRequest =
    std::is_same_v<std::tuple_element_t<sizeof...(Arguments), std::tuple<void, Arguments...>>, MPI_Request*>;

/// A library accepts a null type with a count of zero, so that type is never asked for its size.
inline std::int64_t bytes_of(std::int64_t count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0 && type != MPI_DATATYPE_NULL) PMPI_Type_size_x(type, &size);
  return count * size;
}

inline std::int64_t bytes_in(const MPI_Status& status) {
  MPI_Count bytes = 0;
  PMPI_Get_elements_x(&status, MPI_BYTE, &bytes);
  return bytes;
}

inline std::int64_t peer_of(int rank) {
  if (rank == MPI_ANY_SOURCE) return op::kAnyPeer;
  if (rank == MPI_PROC_NULL) return op::kNullPeer;
  return rank == MPI_ROOT ? op::kRootPeer : rank;
}

inline std::int64_t tag_of(int tag) { return tag == MPI_ANY_TAG ? op::kAnyTag : tag; }

/// Room for `count` values, on the stack unless there are many.
template <class Value>
class Scratch {
 public:
  explicit Scratch(int count) {
    if (count > static_cast<int>(few_.size())) many_.reset(new Value[static_cast<std::size_t>(count)]);
  }
  Value* data() { return many_ ? many_.get() : few_.data(); }

 private:
  std::array<Value, 64> few_;
  std::unique_ptr<Value[]> many_;  // NOLINT(modernize-avoid-c-arrays)
};

/// The program's status, or one of ours if it wants none.
class StatusOut {
 public:
  explicit StatusOut(MPI_Status* given) : status_{given == MPI_STATUS_IGNORE ? &own_ : given} {}
  StatusOut(const StatusOut&) = delete;
  StatusOut& operator=(const StatusOut&) = delete;
  ~StatusOut() = default;
  [[nodiscard]] MPI_Status* get() const { return status_; }

 private:
  MPI_Status own_{};
  MPI_Status* status_;
};

}  // namespace tracefold::mpi
