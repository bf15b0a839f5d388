// Each request completes in the call that completed it when it was recorded, and in no other.
#include "replay/mpi/handlers.hpp"
#include "replay/mpi/persistent.hpp"

namespace tracefold::replay {
namespace {

std::int64_t completed_request(const RecordedCall::Operation& operation) {
  switch (operation.kind) {
    case EventKind::SendDone: return operation.as<op::SendDone>().request;
    case EventKind::Cancelled: return operation.as<op::Cancelled>().request;
    case EventKind::ReceiveDone: return operation.as<op::ReceiveDone>().request;
    case EventKind::CollectiveDone: return operation.as<op::CollectiveDone>().request;
    default: return op::kNoRequest;
  }
}

void wait_without_completing(MPI_Request request) {
  for (int done = 0; done == 0;) PMPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
}

enum class Style : std::uint8_t {
  WaitsForOne,
  WaitsForAll,
  WaitsForSome,  ///< Returns with whichever are ready, so all must be.
  PollsOne,
  Polls,
};

using Complete = std::function<void(int count, MPI_Request* requests, int* indices)>;

class Completion {
 public:
  Completion(Style style, Complete complete) : style_{style}, complete_{std::move(complete)} {}

  void operator()(Stage& stage, const RecordedCall& call) {
    handles_.clear();
    for (const RecordedCall::Operation& operation : call.operations) {
      const std::int64_t id = completed_request(operation);
      // Neighbourhood and persistent collectives are never started.
      if (id == op::kNoRequest || (operation.kind == EventKind::CollectiveDone && !stage.has_request(id)))
        continue;
      handles_.push_back(stage.request(id).handle);
      if (polls() || style_ == Style::WaitsForSome) wait_without_completing(handles_.back());
      // Nothing borrows its memory again before the call below returns.
      stage.retire_request(id);
    }
    stage.waits_call_out = handles_.empty() && !call.operations.empty();
    // MPI_Isendrecv is two requests here.
    for (; (style_ == Style::WaitsForOne || style_ == Style::PollsOne) && handles_.size() > 1;
         handles_.pop_back())
      PMPI_Wait(&handles_.back(), MPI_STATUS_IGNORE);
    std::vector<MPI_Request>& empty = stage.empty_requests;
    for (; !polls() && !empty.empty() && (handles_.empty() || style_ == Style::WaitsForAll);
         empty.pop_back()) {
      handles_.push_back(empty.back());
    }
    if (handles_.empty()) handles_.push_back(polls() ? stage.never_done : MPI_REQUEST_NULL);
    indices_.resize(handles_.size());
    complete_(static_cast<int>(handles_.size()), handles_.data(), indices_.data());
  }

 private:
  [[nodiscard]] bool polls() const { return style_ == Style::PollsOne || style_ == Style::Polls; }

  Style style_;
  Complete complete_;
  std::vector<MPI_Request> handles_;
  std::vector<int> indices_;
};

/// A cancel that had no effect must have none now, so it gets a request of its own.
void cancel(Stage& stage, const RecordedCall& call) {
  const std::optional<op::Cancel> asked = call.find<op::Cancel>();
  if (asked && stage.has_request(asked->request) && stage.request(asked->request).will_be_cancelled) {
    MPI_Cancel(&stage.request(asked->request).handle);
    return;
  }
  MPI_Request stand_in = MPI_REQUEST_NULL;
  PMPI_Irecv(nullptr, 0, MPI_BYTE, 0, 0, stage.quiet_comm, &stand_in);
  MPI_Cancel(&stand_in);
  PMPI_Wait(&stand_in, MPI_STATUS_IGNORE);
}

void free_request(Stage& stage, const RecordedCall& call) {
  MPI_Request handle = MPI_REQUEST_NULL;
  bool is_active = false;
  for (const RecordedCall::Operation& operation : call.operations) {
    if (operation.kind == EventKind::Release) {
      const PersistentRequest released =
          stage.shared<PersistentRequests>().at(operation.as<op::Release>().handle);
      handle = released.handle;
      if (!is_active) stage.buffers.take_back(released.memory);
      stage.shared<PersistentRequests>().erase(operation.as<op::Release>().handle);
      continue;
    }
    is_active = operation.kind == EventKind::RequestFree;
    const std::int64_t id =
        is_active ? operation.as<op::RequestFree>().request : completed_request(operation);
    if (!stage.has_request(id)) continue;
    handle = stage.request(id).handle;
    if (is_active) {
      stage.request(id).memory = {};  // MPI may still write to it.
    } else {
      wait_without_completing(handle);
    }
    stage.retire_request(id);
  }
  if (handle == MPI_REQUEST_NULL)
    PMPI_Send_init(nullptr, 0, MPI_BYTE, MPI_PROC_NULL, 0, stage.quiet_comm, &handle);
  MPI_Request_free(&handle);
}

}  // namespace

void add_completion(Handlers& handlers) {
  static int result = 0;
  handlers.insert({
      {"MPI_Wait",
       Completion{Style::WaitsForOne, [](int, MPI_Request* all, int*) { MPI_Wait(all, MPI_STATUS_IGNORE); }}},
      {"MPI_Waitany",
       Completion{Style::WaitsForOne,
                  [](int n, MPI_Request* all, int* at) { MPI_Waitany(n, all, at, MPI_STATUS_IGNORE); }}},
      {"MPI_Waitall", Completion{Style::WaitsForAll, [](int n, MPI_Request* all,
                                                        int*) { MPI_Waitall(n, all, MPI_STATUSES_IGNORE); }}},
      {"MPI_Waitsome", Completion{Style::WaitsForSome,
                                  [](int n, MPI_Request* all, int* at) {
                                    MPI_Waitsome(n, all, &result, at, MPI_STATUSES_IGNORE);
                                  }}},
      {"MPI_Test", Completion{Style::PollsOne, [](int, MPI_Request* all,
                                                  int*) { MPI_Test(all, &result, MPI_STATUS_IGNORE); }}},
      {"MPI_Testany",
       Completion{Style::PollsOne, [](int n, MPI_Request* all,
                                      int* at) { MPI_Testany(n, all, at, &result, MPI_STATUS_IGNORE); }}},
      {"MPI_Testall",
       Completion{Style::Polls,
                  [](int n, MPI_Request* all, int*) { MPI_Testall(n, all, &result, MPI_STATUSES_IGNORE); }}},
      {"MPI_Testsome",
       Completion{Style::Polls, [](int n, MPI_Request* all,
                                   int* at) { MPI_Testsome(n, all, &result, at, MPI_STATUSES_IGNORE); }}},
      {"MPI_Request_get_status", Completion{Style::PollsOne,
                                            [](int, MPI_Request* all, int*) {
                                              MPI_Request_get_status(*all, &result, MPI_STATUS_IGNORE);
                                              if (result != 0) PMPI_Wait(all, MPI_STATUS_IGNORE);
                                            }}},
      {"MPI_Cancel", cancel},
      {"MPI_Request_free", free_request},
  });
}

}  // namespace tracefold::replay
