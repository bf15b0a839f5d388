// Every receive is posted for the sender and tag that it matched when it was recorded.
#include "replay/mpi/handlers.hpp"
#include "replay/mpi/match.hpp"

namespace tracefold::replay {
namespace {

using BlockingSend = int(const void*, int, MPI_Datatype, int, int, MPI_Comm);

using Message = Buffers::Message;
using Hold = Buffers::Hold;

Message to_send(Stage& stage, const RecordedCall& call, const auto& message, Hold hold) {
  return stage.buffers.place(BufferShape::in(call, false, message.bytes),
                             message.peer == op::kNullPeer ? Hold::Never : hold);
}

Message to_receive(Stage& stage, const RecordedCall& call, const auto& message, Hold hold) {
  return stage.buffers.place(BufferShape::in(call, true, message.capacity),
                             message.peer == op::kNullPeer ? Hold::Never : hold);
}

Handler blocking_send(BlockingSend* send) {
  return on<op::Send>([send](Stage& stage, const op::Send& message, const RecordedCall& call) {
    const Message out = to_send(stage, call, message, Hold::ForCall);
    stage.make(send, out.memory, out.count, out.type, mpi_rank(message.peer), mpi_tag(message.tag),
               stage.comm(message.comm));
    stage.buffers.take_back(out.loan);
  });
}

Handler starting_send(StartingSend* send) {
  return on<op::SendStart>([send](Stage& stage, const op::SendStart& message, const RecordedCall& call) {
    // A cancelled send reached nobody, and no library promises to cancel it again.
    const int peer = stage.outcome(message.request, false) ? MPI_PROC_NULL : mpi_rank(message.peer);
    const Message out = to_send(stage, call, message, Hold::ForRequest);
    LiveRequest request{.memory = out.loan};
    stage.make(send, out.memory, out.count, out.type, peer, mpi_tag(message.tag), stage.comm(message.comm),
               &request.handle);
    stage.add_request(message.request, std::move(request));
  });
}

void receive(Stage& stage, const op::Receive& message, const RecordedCall& call) {
  const Message in = to_receive(stage, call, message, Hold::ForCall);
  stage.make(MPI_Recv, in.memory, in.count, in.type, mpi_rank(message.peer), mpi_tag(message.tag),
             stage.comm(message.comm), MPI_STATUS_IGNORE);
  stage.buffers.take_back(in.loan);
}

void sendrecv(Stage& stage, const op::Receive& received, const RecordedCall& call) {
  const op::Send sent = call.find<op::Send>().value();
  const Message out = to_send(stage, call, sent, Hold::ForCall);
  const Message in = to_receive(stage, call, received, Hold::ForCall);
  stage.make(MPI_Sendrecv, out.memory, out.count, out.type, mpi_rank(sent.peer), mpi_tag(sent.tag), in.memory,
             in.count, in.type, mpi_rank(received.peer), mpi_tag(received.tag), stage.comm(received.comm),
             MPI_STATUS_IGNORE);
  stage.buffers.take_back(out.loan);
  stage.buffers.take_back(in.loan);
}

void sendrecv_replace(Stage& stage, const op::Receive& received, const RecordedCall& call) {
  const op::Send sent = call.find<op::Send>().value();
  const Message both = stage.buffers.place(BufferShape::in(call, true, received.capacity), Hold::ForCall);
  stage.make(MPI_Sendrecv_replace, both.memory, both.count, both.type, mpi_rank(sent.peer), mpi_tag(sent.tag),
             mpi_rank(received.peer), mpi_tag(received.tag), stage.comm(received.comm), MPI_STATUS_IGNORE);
  stage.buffers.take_back(both.loan);
}

template <StartingReceive* Receive>
void start_receive(Stage& stage, const op::ReceiveStart& posted, const RecordedCall& call) {
  const Match match = match_for(stage, posted);
  const Message in = to_receive(stage, call, posted, Hold::ForRequest);
  LiveRequest request{.memory = in.loan, .will_be_cancelled = match.is_cancelled};
  stage.make(Receive, in.memory, in.count, in.type, match.peer, match.tag, match.comm, &request.handle);
  stage.add_request(posted.request, std::move(request));
}

/// Two requests stand in where the library's MPI_Isendrecv is missing or will not do.
template <bool Replaces>
void start_exchange(Stage& stage, const op::ReceiveStart& posted, const RecordedCall& call) {
#if MPI_VERSION >= 4
  const op::SendStart sent = call.find<op::SendStart>().value();
  // MPICH 4.0 frees a derived type once too often here, and does not tell what a wildcard matched.
  const bool is_plain = !call.find<op::Layout>() && std::max(sent.bytes, posted.capacity) <= INT32_MAX;
  if (is_plain && sent.peer >= 0 && posted.peer >= 0 && posted.tag != op::kAnyTag) {
    const Match match = match_for(stage, posted);
    const Message out = to_send(stage, call, sent, Hold::ForRequest);
    const Message in = to_receive(stage, call, posted, Hold::ForRequest);
    // The send completes first, so it has the one handle.
    LiveRequest request{.memory = out.loan};
    if constexpr (Replaces) {
      stage.make(MPI_Isendrecv_replace, in.memory, in.count, in.type, mpi_rank(sent.peer), mpi_tag(sent.tag),
                 match.peer, match.tag, match.comm, &request.handle);
    } else {
      stage.make(MPI_Isendrecv, out.memory, out.count, out.type, mpi_rank(sent.peer), mpi_tag(sent.tag),
                 in.memory, in.count, in.type, match.peer, match.tag, match.comm, &request.handle);
    }
    stage.add_request(sent.request, std::move(request));
    stage.add_request(posted.request, {.memory = in.loan});
    return;
  }
#endif
  start_receive<PMPI_Irecv>(stage, posted, call);
  starting_send(PMPI_Isend)(stage, call);
}

void probe(Stage& stage, const op::Probe& found, const RecordedCall& /*call*/) {
  stage.make(MPI_Probe, mpi_rank(found.peer), mpi_tag(found.tag), stage.comm(found.comm), MPI_STATUS_IGNORE);
}

/// Where a poll is to look. If it succeeded, the message is there by the time this returns.
Match poll_target(Stage& stage, const std::optional<op::Probe>& found) {
  if (!found) return {stage.quiet_comm, stage.skims ? MPI_PROC_NULL : 0, 0};
  const Match match{stage.comm(found->comm), mpi_rank(found->peer), mpi_tag(found->tag)};
  stage.make(PMPI_Probe, match.peer, match.tag, match.comm, MPI_STATUS_IGNORE);
  return match;
}

void poll(Stage& stage, const RecordedCall& call) {
  const Match match = poll_target(stage, call.find<op::Probe>());
  int flag = 0;
  stage.make_with_repeats(MPI_Iprobe, match.peer, match.tag, match.comm, &flag, MPI_STATUS_IGNORE);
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
  stage.make_with_repeats(MPI_Improbe, match.peer, match.tag, match.comm, &flag, &message, MPI_STATUS_IGNORE);
  if (found) keep_message(stage, *found, message);
}

/// The largest that fits, since the program may have received its messages in another order than it probed.
MPI_Message take_message(Stage& stage, const auto& receive, std::int64_t room) {
  const std::array smallest{receive.comm, receive.peer, receive.tag, std::int64_t{0}};
  const auto beyond = stage.probed.upper_bound({receive.comm, receive.peer, receive.tag, room});
  if (beyond == stage.probed.lower_bound(smallest)) return MPI_MESSAGE_NO_PROC;
  return stage.probed.extract(stage.probed.lower_bound(std::prev(beyond)->first)).mapped();
}

void matched_receive(Stage& stage, const op::Receive& received, const RecordedCall& call) {
  MPI_Message message = take_message(stage, received, received.bytes);
  const Message in = to_receive(stage, call, received, Hold::ForCall);
  stage.make(MPI_Mrecv, in.memory, in.count, in.type, &message, MPI_STATUS_IGNORE);
  stage.buffers.take_back(in.loan);
}

void start_matched_receive(Stage& stage, const op::ReceiveStart& posted, const RecordedCall& call) {
  MPI_Message message = take_message(stage, posted, posted.capacity);
  const Message in = to_receive(stage, call, posted, Hold::ForRequest);
  LiveRequest request{.memory = in.loan};
  stage.make(MPI_Imrecv, in.memory, in.count, in.type, &message, &request.handle);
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
      {"MPI_Isendrecv", on<op::ReceiveStart>(start_exchange<false>)},
      {"MPI_Isendrecv_replace", on<op::ReceiveStart>(start_exchange<true>)},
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
