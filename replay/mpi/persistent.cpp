// Persistent messages, and the start of any persistent request.
#include "replay/mpi/persistent.hpp"

#include "replay/mpi/handlers.hpp"
#include "replay/mpi/match.hpp"

namespace tracefold::replay {
namespace {

/// Contiguous sends share the outgoing buffer.
Buffers::Message place(Stage& stage, const op::Persist& message, const BufferShape& shape) {
  const bool has_own_memory = message.peer != op::kNullPeer && (shape.receives || shape.has_gaps());
  return stage.buffers.place(shape,
                             has_own_memory ? Buffers::Hold::ForPersistentRequest : Buffers::Hold::Never);
}

Handler persistent_send(StartingSend* init) {
  return on<op::Persist>([init](Stage& stage, const op::Persist& message, const RecordedCall& call) {
    const Buffers::Message out = place(stage, message, BufferShape::in(call, false, message.bytes));
    PersistentRequest request{.live = {.memory = out.loan}};
    stage.make(init, out.memory, out.count, out.type, mpi_rank(message.peer), mpi_tag(message.tag),
               stage.comm(message.comm), &request.live.handle);
    stage.shared<PersistentRequests>()[message.handle] = std::move(request);
  });
}

void persistent_receive(Stage& stage, const op::Persist& message, const RecordedCall& call) {
  const BufferShape shape = BufferShape::in(call, true, message.bytes);
  const Buffers::Message in = place(stage, message, shape);
  PersistentRequest request{.live = {.memory = in.loan},
                            .comm = stage.comm(message.comm),
                            .peer = mpi_rank(message.peer),
                            .tag = mpi_tag(message.tag),
                            .receives_on = message.comm,
                            .shape = shape};
  stage.make(MPI_Recv_init, in.memory, in.count, in.type, request.peer, request.tag, request.comm,
             &request.live.handle);
  stage.shared<PersistentRequests>()[message.handle] = std::move(request);
}

/// A receive whose match differs from last time is set up anew. Returns whether it is going to be cancelled.
bool aim(Stage& stage, PersistentRequest& request, const op::ReceiveStart& start) {
  const Match match = match_for(stage, start);
  if (match.comm != request.comm || match.peer != request.peer || match.tag != request.tag) {
    request.comm = match.comm;
    request.peer = match.peer;
    request.tag = match.tag;
    PMPI_Request_free(&request.live.handle);
    stage.buffers.take_back(request.live.memory);
    const Buffers::Message in = stage.buffers.place(request.shape, Buffers::Hold::ForPersistentRequest);
    request.live.memory = in.loan;
    PMPI_Recv_init(in.memory, in.count, in.type, match.peer, match.tag, match.comm, &request.live.handle);
  }
  return match.is_cancelled;
}

/// The call that completed its latest start may have failed, or be one whose meaning is not recorded.
void finish_latest_start(Stage& stage, PersistentRequest& request) {
  if (request.latest_start == op::kNoRequest || !stage.has_request(request.latest_start)) return;
  stage.retire_request(request.latest_start);
  stage.make(PMPI_Wait, &request.live.handle, MPI_STATUS_IGNORE);
}

class Restart {
 public:
  explicit Restart(int (*start_all)(int count, MPI_Request* handles)) : start_all_{start_all} {}

  void operator()(Stage& stage, const RecordedCall& call) {
    gather(stage, call);
    stage.waits_call_out = handles_.empty();
    if (!handles_.empty()) stage.make(start_all_, static_cast<int>(handles_.size()), handles_.data());
    for (std::size_t i = 0; i < handles_.size(); ++i) {
      const auto [request, id, is_cancelled] = started_[i];
      request->live.handle = handles_[i];  // A library may change a handle as it starts.
      request->latest_start = id;
      if (id == op::kNoRequest) {
        // One to nobody has no id under which to complete it before its next start.
        PMPI_Wait(&request->live.handle, MPI_STATUS_IGNORE);
      } else {
        stage.add_request(id, {.handle = handles_[i], .will_be_cancelled = is_cancelled});
      }
    }
  }

 private:
  struct Started {
    PersistentRequest* request;
    std::int64_t id;
    bool is_cancelled;
  };

  void gather(Stage& stage, const RecordedCall& call) {
    handles_.clear();
    started_.clear();
    auto& known = stage.shared<PersistentRequests>();
    auto named = known.end();
    for (const RecordedCall::Operation& operation : call.operations) {
      if (operation.kind == EventKind::Restart) {
        named = known.find(operation.as<op::Restart>().handle);
      } else if (operation.kind == EventKind::CollectiveStart) {
        const std::int64_t id = operation.as<op::CollectiveStart>().request;
        if (named == known.end() || named->second.live.handle == MPI_REQUEST_NULL) {
          stage.add_request(id, {});
        } else {
          add(stage, named->second, id, nullptr);
        }
      } else if (operation.kind == EventKind::SendStart || operation.kind == EventKind::ReceiveStart) {
        if (named == known.end()) throw Error{"the trace starts a request that it never made"};
        const auto start = operation.as<op::ReceiveStart>();  // A send's fields are in the same places.
        add(stage, named->second, start.request, named->second.receives_on == op::kNoComm ? nullptr : &start);
      }
    }
  }

  void add(Stage& stage, PersistentRequest& request, std::int64_t id, const op::ReceiveStart* receive) {
    finish_latest_start(stage, request);
    started_.push_back({&request, id, receive != nullptr && aim(stage, request, *receive)});
    handles_.push_back(request.live.handle);
  }

  int (*start_all_)(int count, MPI_Request* handles);
  std::vector<MPI_Request> handles_;
  std::vector<Started> started_;
};

}  // namespace

bool leave_to_receives(Stage& stage, std::int64_t comm) {
  bool is_kept = false;
  for (auto& [handle, request] : stage.shared<PersistentRequests>()) {
    if (request.receives_on == comm) is_kept = request.keeps_comm = true;
  }
  return is_kept;
}

void release_comm_of(Stage& stage, const PersistentRequest& released) {
  if (!released.keeps_comm || leave_to_receives(stage, released.receives_on)) return;
  MPI_Comm comm = stage.comm(released.receives_on);
  stage.forget_comm(released.receives_on);
  PMPI_Comm_free(&comm);
}

void add_persistent(Handlers& handlers) {
  handlers.insert({
      {"MPI_Send_init", persistent_send(MPI_Send_init)},
      {"MPI_Bsend_init", persistent_send(MPI_Bsend_init)},
      {"MPI_Rsend_init", persistent_send(MPI_Rsend_init)},
      {"MPI_Ssend_init", persistent_send(MPI_Ssend_init)},
      {"MPI_Recv_init", on<op::Persist>(persistent_receive)},
      {"MPI_Start", Restart{[](int /*count*/, MPI_Request* handle) { return MPI_Start(handle); }}},
      {"MPI_Startall", Restart{MPI_Startall}},
  });
}

}  // namespace tracefold::replay
