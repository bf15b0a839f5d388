// Every receive is posted for the sender and tag that it matched when it was recorded.
#include "replay/mpi/handlers.hpp"
#include "replay/mpi/match.hpp"

namespace tracefold::replay {
namespace {

using BlockingSend = int(const void*, int, MPI_Datatype, int, int, MPI_Comm);

Handler blocking_send(BlockingSend* send) {
  return on<op::Send>([send](Stage& stage, const op::Send& message, const RecordedCall& /*call*/) {
    const Payload payload = stage.buffers.payload(message.bytes);
    stage.make(send, stage.buffers.outgoing(), payload.count, payload.type, mpi_rank(message.peer),
               mpi_tag(message.tag), stage.comm(message.comm));
  });
}

Handler starting_send(StartingSend* send) {
  return on<op::SendStart>([send](Stage& stage, const op::SendStart& message, const RecordedCall& /*call*/) {
    const Payload payload = stage.buffers.payload(message.bytes);
    // A cancelled send reached nobody, and no library promises to cancel it again.
    const int peer = stage.outcome(message.request, false) ? MPI_PROC_NULL : mpi_rank(message.peer);
    LiveRequest request;
    stage.make(send, stage.buffers.outgoing(), payload.count, payload.type, peer, mpi_tag(message.tag),
               stage.comm(message.comm), &request.handle);
    stage.add_request(message.request, std::move(request));
  });
}

void receive(Stage& stage, const op::Receive& message, const RecordedCall& /*call*/) {
  const Payload payload = stage.buffers.payload(message.capacity);
  stage.make(MPI_Recv, stage.buffers.incoming(), payload.count, payload.type, mpi_rank(message.peer),
             mpi_tag(message.tag), stage.comm(message.comm), MPI_STATUS_IGNORE);
}

void sendrecv(Stage& stage, const op::Receive& in, const RecordedCall& call) {
  const op::Send out = call.find<op::Send>().value();
  const Payload sent = stage.buffers.payload(out.bytes);
  const Payload received = stage.buffers.payload(in.capacity);
  stage.make(MPI_Sendrecv, stage.buffers.outgoing(), sent.count, sent.type, mpi_rank(out.peer),
             mpi_tag(out.tag), stage.buffers.incoming(), received.count, received.type, mpi_rank(in.peer),
             mpi_tag(in.tag), stage.comm(in.comm), MPI_STATUS_IGNORE);
}

void sendrecv_replace(Stage& stage, const op::Receive& in, const RecordedCall& call) {
  const op::Send out = call.find<op::Send>().value();
  const Payload payload = stage.buffers.payload(in.capacity);
  stage.make(MPI_Sendrecv_replace, stage.buffers.incoming(), payload.count, payload.type, mpi_rank(out.peer),
             mpi_tag(out.tag), mpi_rank(in.peer), mpi_tag(in.tag), stage.comm(in.comm), MPI_STATUS_IGNORE);
}

template <StartingReceive* Receive>
void start_receive(Stage& stage, const op::ReceiveStart& posted, const RecordedCall& /*call*/) {
  const Match match = match_for(stage, posted);
  const Payload payload = stage.buffers.payload(posted.capacity);
  LiveRequest request{.memory = stage.buffers.lend(posted.capacity), .will_be_cancelled = match.is_cancelled};
  stage.make(Receive, request.memory.memory, payload.count, payload.type, match.peer, match.tag, match.comm,
             &request.handle);
  stage.add_request(posted.request, std::move(request));
}

/// Not every library has MPI_Isendrecv.
void start_exchange(Stage& stage, const RecordedCall& call) {
  on<op::ReceiveStart>(start_receive<PMPI_Irecv>)(stage, call);
  starting_send(PMPI_Isend)(stage, call);
}

void probe(Stage& stage, const op::Probe& found, const RecordedCall& /*call*/) {
  stage.make(MPI_Probe, mpi_rank(found.peer), mpi_tag(found.tag), stage.comm(found.comm), MPI_STATUS_IGNORE);
}

/// Where a poll is to look. If it succeeded, the message is there by the time this returns.
Match poll_target(Stage& stage, const std::optional<op::Probe>& found) {
  if (!found) return {stage.quiet_comm, 0, 0};
  const Match match{stage.comm(found->comm), mpi_rank(found->peer), mpi_tag(found->tag)};
  stage.make(PMPI_Probe, match.peer, match.tag, match.comm, MPI_STATUS_IGNORE);
  return match;
}

void poll(Stage& stage, const RecordedCall& call) {
  const Match match = poll_target(stage, call.find<op::Probe>());
  int flag = 0;
  stage.make(MPI_Iprobe, match.peer, match.tag, match.comm, &flag, MPI_STATUS_IGNORE);
}

void keep_message(Stage& stage, const op::Probe& found, MPI_Message message) {
  if (found.peer != op::kNullPeer)
    stage.probed.emplace(std::array{found.comm, found.peer, found.tag, found.bytes}, message);
}

void matched_probe(Stage& stage, const op::Probe& found, const RecordedCall& /*call*/) {
  MPI_Message message = MPI_MESSAGE_NULL;
  stage.make(MPI_Mprobe, mpi_rank(found.peer), mpi_tag(found.tag), stage.comm(found.comm), &message,
             MPI_STATUS_IGNORE);
  keep_message(stage, found, message);
}

void matched_poll(Stage& stage, const RecordedCall& call) {
  const std::optional<op::Probe> found = call.find<op::Probe>();
  const Match match = poll_target(stage, found);
  int flag = 0;
  MPI_Message message = MPI_MESSAGE_NULL;
  stage.make(MPI_Improbe, match.peer, match.tag, match.comm, &flag, &message, MPI_STATUS_IGNORE);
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
  stage.make(MPI_Mrecv, stage.buffers.incoming(), payload.count, payload.type, &message, MPI_STATUS_IGNORE);
}

void start_matched_receive(Stage& stage, const op::ReceiveStart& posted, const RecordedCall& /*call*/) {
  MPI_Message message = take_message(stage, posted, posted.capacity);
  const Payload payload = stage.buffers.payload(posted.capacity);
  LiveRequest request{.memory = stage.buffers.lend(posted.capacity)};
  stage.make(MPI_Imrecv, request.memory.memory, payload.count, payload.type, &message, &request.handle);
  stage.add_request(posted.request, std::move(request));
}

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
  });
}

}  // namespace tracefold::replay
