// Each request completes in the call that completed it when it was recorded, and in no other.
#include <algorithm>

#include "replay/mpi/handlers.hpp"
#include "replay/mpi/persistent.hpp"

namespace tracefold::replay {
namespace {

std::int64_t completed_request(const Stage& stage, const RecordedCall::Operation& operation) {
  switch (operation.kind) {
    case EventKind::SendDone: return operation.as<op::SendDone>().request;
    case EventKind::Cancelled: return operation.as<op::Cancelled>().request;
    case EventKind::ReceiveDone: return operation.as<op::ReceiveDone>().request;
    case EventKind::CollectiveDone: return operation.as<op::CollectiveDone>().request;
    case EventKind::RemoteDone: return operation.as<op::RemoteDone>().request;
    case EventKind::FileDone:
      return stage.options.io_dir.empty() ? op::kNoRequest : operation.as<op::FileDone>().request;
    default: return op::kNoRequest;
  }
}

int wait_without_completing(MPI_Request request) {
  for (int done = 0; done == 0;) PMPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
  return MPI_SUCCESS;
}

/// MPICH moves file I/O on only in a call that may complete its request.
bool can_be_watched([[maybe_unused]] const RecordedCall::Operation& completion) {
#ifdef MPICH
  return completion.kind != EventKind::FileDone;
#else
  return true;
#endif
}

enum class Style : std::uint8_t {
  WaitsForOne,
  WaitsForAll,
  WaitsForSome,  ///< Returns with whichever are ready, so all must be.
  PollsOne,
  Polls,
  Peeks,  ///< Polls one, and leaves it to be completed unseen.
};

/// Forgets a request that may still be under way, and gives its handle to the caller to free.
MPI_Request abandon(Stage& stage, std::int64_t id) {
  LiveRequest& request = stage.request(id);
  MPI_Request handle = request.handle;
  request.memory = {};  // MPI may still write to it.
  stage.retire_request(id);
  return handle;
}

using Complete = int(int count, MPI_Request* requests, int* indices, int* result);

class Completion {
 public:
  Completion(Style style, Complete* complete) : style_{style}, complete_{complete} {}

  void operator()(Stage& stage, const RecordedCall& call) {
    gather(stage, call);
    stage.waits_call_out = handles_.empty() && !call.operations.empty();
    for (std::size_t i = 0; (polls() || style_ == Style::WaitsForSome) && i < handles_.size(); ++i) {
      if (!std::ranges::binary_search(unwatched_, i)) stage.make(wait_without_completing, handles_[i]);
    }
    // MPI_Isendrecv is two requests here.
    for (; takes_one() && handles_.size() > 1; handles_.pop_back())
      stage.make(PMPI_Wait, &handles_.back(), MPI_STATUS_IGNORE);
    std::vector<MPI_Request>& empty = stage.empty_requests;
    for (; !polls() && !empty.empty() && (handles_.empty() || style_ == Style::WaitsForAll);
         empty.pop_back()) {
      handles_.push_back(empty.back());
    }
    if (handles_.empty()) handles_.push_back(polls() && !stage.skims ? stage.never_done : MPI_REQUEST_NULL);
    indices_.resize(handles_.size());
    make(stage);
    for (const LiveRequest& request : completed_) stage.buffers.take_back(request.memory);
    completed_.clear();
  }

 private:
  [[nodiscard]] bool polls() const { return style_ >= Style::PollsOne; }
  [[nodiscard]] bool takes_one() const {
    return style_ == Style::WaitsForOne || style_ == Style::PollsOne || style_ == Style::Peeks;
  }

  /// A poll is repeated for requests that could not be awaited beforehand.
  void make(Stage& stage) {
    const auto poll_or_wait = [&] {
      int result = 0;
      stage.make_with_repeats(complete_, static_cast<int>(handles_.size()), handles_.data(), indices_.data(),
                              &result);
    };
    poll_or_wait();
    for (const std::size_t i : unwatched_) {
      while (style_ != Style::Peeks && handles_[i] != MPI_REQUEST_NULL) poll_or_wait();
      stage.make(PMPI_Wait, &handles_[i], MPI_STATUS_IGNORE);
    }
  }

  void gather(Stage& stage, const RecordedCall& call) {
    handles_.clear();
    unwatched_.clear();
    for (const RecordedCall::Operation& operation : call.operations) {
      if (operation.kind == EventKind::RequestFree) {
        // The library did not say what this receive got, so it may get nothing now.
        MPI_Request handle = abandon(stage, operation.as<op::RequestFree>().request);
        PMPI_Request_free(&handle);
      }
      const std::int64_t id = completed_request(stage, operation);
      if (id == op::kNoRequest) continue;
      // Its memory and arrays are in use until the call returns.
      completed_.push_back(std::exchange(stage.request(id), {}));
      stage.retire_request(id);
      // One whose start was not replayed has no handle.
      if (completed_.back().handle == MPI_REQUEST_NULL) continue;
      if (!can_be_watched(operation)) unwatched_.push_back(handles_.size());
      handles_.push_back(completed_.back().handle);
    }
  }

  Style style_;
  Complete* complete_;
  std::vector<LiveRequest> completed_;
  std::vector<MPI_Request> handles_;
  std::vector<std::size_t> unwatched_;
  std::vector<int> indices_;
};

/// A cancel that had no effect must have none now, so it gets a request of its own.
void cancel(Stage& stage, const RecordedCall& call) {
  const std::optional<op::Cancel> asked = call.find<op::Cancel>();
  MPI_Request handle = MPI_REQUEST_NULL;
  if (asked && stage.has_request(asked->request) && stage.request(asked->request).will_be_cancelled) {
    handle = stage.request(asked->request).handle;
    stage.make(MPI_Cancel, &handle);
    return;
  }
  PMPI_Irecv(nullptr, 0, MPI_BYTE, 0, 0, stage.quiet_comm, &handle);
  stage.make(MPI_Cancel, &handle);
  PMPI_Wait(&handle, MPI_STATUS_IGNORE);
}

void free_request(Stage& stage, const RecordedCall& call) {
  MPI_Request handle = MPI_REQUEST_NULL;
  bool is_active = false;
  for (const RecordedCall::Operation& operation : call.operations) {
    if (operation.kind == EventKind::Release) {
      const auto released = stage.shared<PersistentRequests>().extract(operation.as<op::Release>().handle);
      if (!released) continue;
      handle = released.mapped().live.handle;
      release_comm_of(stage, released.mapped());
      if (!is_active) stage.buffers.take_back(released.mapped().live.memory);
    } else if (operation.kind == EventKind::RequestFree) {
      is_active = true;
      // File I/O may not have been started.
      if (const std::int64_t id = operation.as<op::RequestFree>().request; stage.has_request(id))
        handle = abandon(stage, id);
    } else if (const std::int64_t id = completed_request(stage, operation); id != op::kNoRequest) {
      // MPI_Isendrecv is two requests here.
      if (handle != MPI_REQUEST_NULL) PMPI_Request_free(&handle);
      handle = stage.request(id).handle;
      if (can_be_watched(operation)) {
        stage.make(wait_without_completing, handle);
      } else {
        stage.make(PMPI_Wait, &handle, MPI_STATUS_IGNORE);
      }
      stage.retire_request(id);
    }
  }
  if (handle == MPI_REQUEST_NULL)
    PMPI_Send_init(nullptr, 0, MPI_BYTE, MPI_PROC_NULL, 0, stage.quiet_comm, &handle);
  stage.make(MPI_Request_free, &handle);
}

int get_status(int /*count*/, MPI_Request* request, int* /*indices*/, int* done) {
  MPI_Request_get_status(*request, done, MPI_STATUS_IGNORE);
  return *done != 0 ? PMPI_Wait(request, MPI_STATUS_IGNORE) : MPI_SUCCESS;
}

}  // namespace

void add_completion(Handlers& handlers) {
#define TRACEFOLD_COMPLETION(style, function, ...)                                                \
  handlers[#function] = Completion {                                                              \
    Style::style, []([[maybe_unused]] int count, MPI_Request* all, [[maybe_unused]] int* indices, \
                     [[maybe_unused]] int* result) { return function(__VA_ARGS__); }              \
  }
  TRACEFOLD_COMPLETION(WaitsForOne, MPI_Wait, all, MPI_STATUS_IGNORE);
  TRACEFOLD_COMPLETION(WaitsForOne, MPI_Waitany, count, all, indices, MPI_STATUS_IGNORE);
  TRACEFOLD_COMPLETION(WaitsForAll, MPI_Waitall, count, all, MPI_STATUSES_IGNORE);
  TRACEFOLD_COMPLETION(WaitsForSome, MPI_Waitsome, count, all, result, indices, MPI_STATUSES_IGNORE);
  TRACEFOLD_COMPLETION(PollsOne, MPI_Test, all, result, MPI_STATUS_IGNORE);
  TRACEFOLD_COMPLETION(PollsOne, MPI_Testany, count, all, indices, result, MPI_STATUS_IGNORE);
  TRACEFOLD_COMPLETION(Polls, MPI_Testall, count, all, result, MPI_STATUSES_IGNORE);
  TRACEFOLD_COMPLETION(Polls, MPI_Testsome, count, all, result, indices, MPI_STATUSES_IGNORE);
#undef TRACEFOLD_COMPLETION
  handlers.insert({
      {"MPI_Request_get_status", Completion{Style::Peeks, get_status}},
      {"MPI_Cancel", cancel},
      {"MPI_Request_free", free_request},
  });
}

}  // namespace tracefold::replay
