// Every receive is posted for the sender and tag that it matched when it was recorded.
#include "replay/mpi/stage.hpp"

namespace tracefold::replay {
namespace {

using BlockingSend = int(const void*, int, MPI_Datatype, int, int, MPI_Comm);
using StartingSend = int(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);

Handler blocking_send(BlockingSend* send) {
  return on<op::Send>([send](Stage& stage, const op::Send& message, const RecordedCall& /*call*/) {
    const Payload payload = stage.buffers.payload(message.bytes);
    send(stage.buffers.outgoing(), payload.count, payload.type, mpi_rank(message.peer), mpi_tag(message.tag),
         stage.comm(message.comm));
  });
}

Handler starting_send(StartingSend* send) {
  return on<op::SendStart>([send](Stage& stage, const op::SendStart& message, const RecordedCall& /*call*/) {
    const Payload payload = stage.buffers.payload(message.bytes);
    // A cancelled send reached nobody, and no library promises to cancel it again.
    const int peer = stage.outcome(message.request, false) ? MPI_PROC_NULL : mpi_rank(message.peer);
    LiveRequest request;
    send(stage.buffers.outgoing(), payload.count, payload.type, peer, mpi_tag(message.tag),
         stage.comm(message.comm), &request.handle);
    stage.add_request(message.request, std::move(request));
  });
}

void receive(Stage& stage, const op::Receive& message, const RecordedCall& /*call*/) {
  const Payload payload = stage.buffers.payload(message.capacity);
  MPI_Recv(stage.buffers.incoming(), payload.count, payload.type, mpi_rank(message.peer),
           mpi_tag(message.tag), stage.comm(message.comm), MPI_STATUS_IGNORE);
}

void sendrecv(Stage& stage, const op::Receive& in, const RecordedCall& call) {
  const op::Send out = call.find<op::Send>().value();
  const Payload sent = stage.buffers.payload(out.bytes);
  const Payload received = stage.buffers.payload(in.capacity);
  MPI_Sendrecv(stage.buffers.outgoing(), sent.count, sent.type, mpi_rank(out.peer), mpi_tag(out.tag),
               stage.buffers.incoming(), received.count, received.type, mpi_rank(in.peer), mpi_tag(in.tag),
               stage.comm(in.comm), MPI_STATUS_IGNORE);
}

void sendrecv_replace(Stage& stage, const op::Receive& in, const RecordedCall& call) {
  const op::Send out = call.find<op::Send>().value();
  const Payload payload = stage.buffers.payload(in.capacity);
  MPI_Sendrecv_replace(stage.buffers.incoming(), payload.count, payload.type, mpi_rank(out.peer),
                       mpi_tag(out.tag), mpi_rank(in.peer), mpi_tag(in.tag), stage.comm(in.comm),
                       MPI_STATUS_IGNORE);
}

struct Match {
  MPI_Comm comm;
  int peer;
  int tag;
  bool is_cancelled = false;
};

Match match_for(Stage& stage, const op::ReceiveStart& posted) {
  const auto outcome =
      stage.outcome(posted.request, posted.peer == op::kAnyPeer || posted.tag == op::kAnyTag);
  if (!outcome) return {stage.comm(posted.comm), mpi_rank(posted.peer), mpi_tag(posted.tag)};
  if (outcome->cancelled) return {stage.quiet_comm, 0, 0, true};
  return {stage.comm(posted.comm), mpi_rank(outcome->peer), mpi_tag(outcome->tag)};
}

using StartingReceive = int(void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);

template <StartingReceive* Receive>
void start_receive(Stage& stage, const op::ReceiveStart& posted, const RecordedCall& /*call*/) {
  const Match match = match_for(stage, posted);
  const Payload payload = stage.buffers.payload(posted.capacity);
  LiveRequest request{.memory = stage.buffers.lend(posted.capacity), .will_be_cancelled = match.is_cancelled};
  Receive(request.memory.memory, payload.count, payload.type, match.peer, match.tag, match.comm,
          &request.handle);
  stage.add_request(posted.request, std::move(request));
}

/// Not every library has MPI_Isendrecv.
void start_exchange(Stage& stage, const RecordedCall& call) {
  on<op::ReceiveStart>(start_receive<PMPI_Irecv>)(stage, call);
  starting_send(PMPI_Isend)(stage, call);
}

void probe(Stage& stage, const op::Probe& found, const RecordedCall& /*call*/) {
  MPI_Probe(mpi_rank(found.peer), mpi_tag(found.tag), stage.comm(found.comm), MPI_STATUS_IGNORE);
}

/// Where a poll is to look. If it succeeded, the message is there by the time this returns.
Match poll_target(Stage& stage, const std::optional<op::Probe>& found) {
  if (!found) return {stage.quiet_comm, 0, 0};
  const Match match{stage.comm(found->comm), mpi_rank(found->peer), mpi_tag(found->tag)};
  PMPI_Probe(match.peer, match.tag, match.comm, MPI_STATUS_IGNORE);
  return match;
}

void poll(Stage& stage, const RecordedCall& call) {
  const Match match = poll_target(stage, call.find<op::Probe>());
  int flag = 0;
  MPI_Iprobe(match.peer, match.tag, match.comm, &flag, MPI_STATUS_IGNORE);
}

void keep_message(Stage& stage, const op::Probe& found, MPI_Message message) {
  if (found.peer != op::kNullPeer)
    stage.probed.emplace(std::array{found.comm, found.peer, found.tag, found.bytes}, message);
}

void matched_probe(Stage& stage, const op::Probe& found, const RecordedCall& /*call*/) {
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Mprobe(mpi_rank(found.peer), mpi_tag(found.tag), stage.comm(found.comm), &message, MPI_STATUS_IGNORE);
  keep_message(stage, found, message);
}

void matched_poll(Stage& stage, const RecordedCall& call) {
  const std::optional<op::Probe> found = call.find<op::Probe>();
  const Match match = poll_target(stage, found);
  int flag = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Improbe(match.peer, match.tag, match.comm, &flag, &message, MPI_STATUS_IGNORE);
  if (found) keep_message(stage, *found, message);
}

/// The largest that fits, since the program may have received its messages in another order than it probed.
MPI_Message take_message(Stage& stage, const auto& receive, std::int64_t room) {
  const std::array smallest{receive.comm, receive.peer, receive.tag, std::int64_t{0}};
  const auto beyond = stage.probed.upper_bound({receive.comm, receive.peer, receive.tag, room});
  if (beyond == stage.probed.lower_bound(smallest)) return MPI_MESSAGE_NO_PROC;
  return stage.probed.extract(stage.probed.lower_bound(std::prev(beyond)->first)).mapped();
}

void matched_receive(Stage& stage, const op::Receive& received, const RecordedCall& /*call*/) {
  MPI_Message message = take_message(stage, received, received.bytes);
  const Payload payload = stage.buffers.payload(received.capacity);
  MPI_Mrecv(stage.buffers.incoming(), payload.count, payload.type, &message, MPI_STATUS_IGNORE);
}

void start_matched_receive(Stage& stage, const op::ReceiveStart& posted, const RecordedCall& /*call*/) {
  MPI_Message message = take_message(stage, posted, posted.capacity);
  const Payload payload = stage.buffers.payload(posted.capacity);
  LiveRequest request{.memory = stage.buffers.lend(posted.capacity)};
  MPI_Imrecv(request.memory.memory, payload.count, payload.type, &message, &request.handle);
  stage.add_request(posted.request, std::move(request));
}

Handler persistent_send(StartingSend* init) {
  return on<op::Persist>([init](Stage& stage, const op::Persist& message, const RecordedCall& /*call*/) {
    const Payload payload = stage.buffers.payload(message.bytes);
    init(stage.buffers.outgoing(), payload.count, payload.type, mpi_rank(message.peer), mpi_tag(message.tag),
         stage.comm(message.comm), &stage.persistent[message.handle].handle);
  });
}

template <StartingReceive* Init>
void persistent_receive(Stage& stage, const op::Persist& message, const RecordedCall& /*call*/) {
  const Payload payload = stage.buffers.payload(message.bytes);
  PersistentRequest& request = stage.persistent[message.handle];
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
    PersistentRequest& request = stage.persistent.at(call.operations[i].as<op::Restart>().handle);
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

void add_point_to_point(Handlers& handlers) {
  handlers.insert({
      {"MPI_Send", blocking_send(MPI_Send)},
      {"MPI_Bsend", blocking_send(MPI_Bsend)},
      {"MPI_Rsend", blocking_send(MPI_Rsend)},
      {"MPI_Ssend", blocking_send(MPI_Ssend)},
      {"MPI_Isend", starting_send(MPI_Isend)},
      {"MPI_Ibsend", starting_send(MPI_Ibsend)},
      {"MPI_Irsend", starting_send(MPI_Irsend)},
      {"MPI_Issend", starting_send(MPI_Issend)},
      {"MPI_Recv", on<op::Receive>(receive)},
      {"MPI_Irecv", on<op::ReceiveStart>(start_receive<MPI_Irecv>)},
      {"MPI_Isendrecv", start_exchange},
      {"MPI_Isendrecv_replace", start_exchange},
      {"MPI_Sendrecv", on<op::Receive>(sendrecv)},
      {"MPI_Sendrecv_replace", on<op::Receive>(sendrecv_replace)},
      {"MPI_Probe", on<op::Probe>(probe)},
      {"MPI_Iprobe", poll},
      {"MPI_Mprobe", on<op::Probe>(matched_probe)},
      {"MPI_Improbe", matched_poll},
      {"MPI_Mrecv", on<op::Receive>(matched_receive)},
      {"MPI_Imrecv", on<op::ReceiveStart>(start_matched_receive)},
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
