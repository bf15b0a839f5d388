#include "replay/mpi/persistent.hpp"

#include "replay/mpi/handlers.hpp"
#include "replay/mpi/match.hpp"

namespace tracefold::replay {
namespace {

Handler persistent_send(StartingSend* init) {
  return on<op::Persist>([init](Stage& stage, const op::Persist& message, const RecordedCall& /*call*/) {
    const Payload payload = stage.buffers.payload(message.bytes);
    init(stage.buffers.outgoing(), payload.count, payload.type, mpi_rank(message.peer), mpi_tag(message.tag),
         stage.comm(message.comm), &stage.shared<PersistentRequests>()[message.handle].handle);
  });
}

template <StartingReceive* Init>
void persistent_receive(Stage& stage, const op::Persist& message, const RecordedCall& /*call*/) {
  const Payload payload = stage.buffers.payload(message.bytes);
  PersistentRequest& request = stage.shared<PersistentRequests>()[message.handle];
  request = {MPI_REQUEST_NULL,         stage.buffers.lend(message.bytes),
             stage.comm(message.comm), mpi_rank(message.peer),
             mpi_tag(message.tag),     message.comm};
  Init(request.memory.memory, payload.count, payload.type, request.peer, request.tag, request.comm,
       &request.handle);
}

/// A receive whose match differs from last time is set up anew. A library may change a handle as it starts.
void restart(Stage& stage, const RecordedCall& call, int (*start_all)(int count, MPI_Request* handles)) {
  std::vector<MPI_Request> handles;
  std::vector<std::pair<PersistentRequest*, std::int64_t>> started;
  for (std::size_t i = 0; i + 1 < call.operations.size(); ++i) {
    if (call.operations[i].kind != EventKind::Restart) continue;
    PersistentRequest& request =
        stage.shared<PersistentRequests>().at(call.operations[i].as<op::Restart>().handle);
    const auto start =
        call.operations[i + 1].as<op::ReceiveStart>();  // A send's fields are in the same places.
    const bool receives = call.operations[i + 1].kind == EventKind::ReceiveStart;
    const Match match = receives ? match_for(stage, start) : Match{request.comm, request.peer, request.tag};
    if (match.comm != request.comm || match.peer != request.peer || match.tag != request.tag) {
      const Payload payload = stage.buffers.payload(start.capacity);
      PMPI_Request_free(&request.handle);
      request = {MPI_REQUEST_NULL, request.memory, match.comm, match.peer, match.tag, start.comm};
      PMPI_Recv_init(request.memory.memory, payload.count, payload.type, match.peer, match.tag, match.comm,
                     &request.handle);
    }
    handles.push_back(request.handle);
    started.emplace_back(&request, start.request);
    if (start.request != op::kNoRequest)
      stage.add_request(start.request, {.will_be_cancelled = match.is_cancelled});
  }
  stage.waits_call_out = handles.empty();
  if (!handles.empty()) start_all(static_cast<int>(handles.size()), handles.data());
  for (std::size_t i = 0; i < handles.size(); ++i) {
    const auto [request, id] = started[i];
    request->handle = handles[i];
    // One to nobody has no id under which to complete it before its next start.
    if (id == op::kNoRequest) {
      PMPI_Wait(&request->handle, MPI_STATUS_IGNORE);
    } else {
      stage.request(id).handle = handles[i];
    }
  }
}

void start_one(Stage& stage, const RecordedCall& call) {
  restart(stage, call, [](int /*count*/, MPI_Request* handle) { return MPI_Start(handle); });
}

void start_several(Stage& stage, const RecordedCall& call) { restart(stage, call, MPI_Startall); }

}  // namespace

void add_persistent(Handlers& handlers) {
  handlers.insert({
      {"MPI_Send_init", persistent_send(MPI_Send_init)},
      {"MPI_Bsend_init", persistent_send(MPI_Bsend_init)},
      {"MPI_Rsend_init", persistent_send(MPI_Rsend_init)},
      {"MPI_Ssend_init", persistent_send(MPI_Ssend_init)},
      {"MPI_Recv_init", on<op::Persist>(persistent_receive<MPI_Recv_init>)},
      {"MPI_Psend_init", persistent_send(PMPI_Send_init)},
      {"MPI_Precv_init", on<op::Persist>(persistent_receive<PMPI_Recv_init>)},
      {"MPI_Start", start_one},
      {"MPI_Startall", start_several},
  });
}

}  // namespace tracefold::replay
