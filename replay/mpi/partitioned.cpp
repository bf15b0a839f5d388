// Partitioned messages. Where the library has none, a persistent message stands in, and is sent as it starts.
#include "replay/mpi/handlers.hpp"
#include "replay/mpi/persistent.hpp"

namespace tracefold::replay {
namespace {

/// Partitioned requests pair up in the order in which they were made, and never with ordinary ones. So each
/// pair of stand-ins needs a tag of its own, which both ends work out alone.
class StandInTags {
 public:
  int next(const op::Persist& message, bool sends) {
    int* largest = nullptr;
    int found = 0;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest, &found);
    const std::int64_t earlier = made_[{message.comm, message.peer, message.tag, sends ? 1 : 0}]++;
    const std::uint64_t digest =
        mix_hash(mix_hash(1, static_cast<std::uint64_t>(message.tag)), static_cast<std::uint64_t>(earlier));
    // Programs mostly keep to the lower half.
    return *largest - static_cast<int>(digest % static_cast<std::uint64_t>(*largest / 2));
  }

 private:
  std::map<std::array<std::int64_t, 4>, std::int64_t> made_;
};

/// A file that lacks the numbers of partitions has stand-ins throughout.
struct RealPartitions {
  bool are_in_use = false;
};

template <bool Sends>
void set_up(Stage& stage, const op::Persist& message, [[maybe_unused]] const RecordedCall& call) {
  PersistentRequest request;
  if (!Sends) request.live.memory = stage.buffers.lend(message.bytes);
  void* memory = Sends ? stage.buffers.outgoing() : request.live.memory.memory;
  MPI_Comm comm = stage.comm(message.comm);
  const int peer = mpi_rank(message.peer);
  const auto make = [&]([[maybe_unused]] auto* send, [[maybe_unused]] auto* receive, auto... arguments) {
    if constexpr (Sends) {
      stage.make(send, memory, arguments..., &request.live.handle);
    } else {
      stage.make(receive, memory, arguments..., &request.live.handle);
    }
  };
#if MPI_VERSION >= 4
  request.has_partitions = !call.arguments.empty() && message.peer != op::kNullPeer;
  if (request.has_partitions) {
    stage.shared<RealPartitions>().are_in_use = true;
    const auto partitions = static_cast<int>(call.arguments.front());
    make(MPI_Psend_init, MPI_Precv_init, partitions,
         MPI_Count{partitions > 0 ? message.bytes / partitions : 0}, MPI_BYTE, peer, mpi_tag(message.tag),
         comm, MPI_INFO_NULL);
  }
#endif
  if (!request.has_partitions) {
    const Payload payload = stage.buffers.payload(message.bytes);
    make(MPI_Send_init, MPI_Recv_init, payload.count, payload.type, peer,
         stage.shared<StandInTags>().next(message, Sends), comm);
  }
  stage.shared<PersistentRequests>()[message.handle] = std::move(request);
}

#if MPI_VERSION >= 4
/// Null for a stand-in. A request that another thread was waiting for has no id, but its handle is recorded.
MPI_Request request_of(Stage& stage, const op::Partitions& partitions, const RecordedCall& call) {
  if (!stage.shared<RealPartitions>().are_in_use) return MPI_REQUEST_NULL;
  if (partitions.request != op::kNoRequest) return stage.request(partitions.request).handle;
  if (call.arguments.empty()) return MPI_REQUEST_NULL;
  const PersistentRequest& request = stage.shared<PersistentRequests>().at(call.arguments.front());
  return request.has_partitions ? request.live.handle : MPI_REQUEST_NULL;
}

/// `mark` makes the call.
Handler marking(auto mark) {
  return [mark](Stage& stage, const RecordedCall& call) mutable {
    const std::optional<op::Partitions> ready = call.find<op::Partitions>();
    MPI_Request request = ready ? request_of(stage, *ready, call) : MPI_REQUEST_NULL;
    stage.waits_call_out = request == MPI_REQUEST_NULL;
    if (request != MPI_REQUEST_NULL) mark(stage, *ready, call, request);
  };
}

void mark_one(Stage& stage, const op::Partitions& ready, const RecordedCall& /*call*/, MPI_Request request) {
  stage.make(MPI_Pready, static_cast<int>(ready.first), request);
}

void mark_range(Stage& stage, const op::Partitions& ready, const RecordedCall& /*call*/,
                MPI_Request request) {
  stage.make(MPI_Pready_range, static_cast<int>(ready.first), static_cast<int>(ready.first + ready.count - 1),
             request);
}

struct MarkList {
  void operator()(Stage& stage, const op::Partitions& /*first*/, const RecordedCall& call,
                  MPI_Request request) {
    partitions.clear();
    for (const RecordedCall::Operation& operation : call.operations) {
      if (operation.kind == EventKind::Partitions)
        partitions.push_back(static_cast<int>(operation.as<op::Partitions>().first));
    }
    stage.make(MPI_Pready_list, static_cast<int>(partitions.size()), partitions.data(), request);
  }

  std::vector<int> partitions;
};

/// A message to this rank itself that is held back until the end, for the polls that failed.
struct HeldMessage {
  void start(MPI_Comm own) {
    comm = own;
    PMPI_Precv_init(&in, 1, 1, MPI_BYTE, 0, 1, comm, MPI_INFO_NULL, &receive);
    PMPI_Start(&receive);
  }

  void finish() {
    MPI_Request send = MPI_REQUEST_NULL;
    PMPI_Psend_init(&out, 1, 1, MPI_BYTE, 0, 1, comm, MPI_INFO_NULL, &send);
    PMPI_Start(&send);
    PMPI_Pready(0, send);
    for (MPI_Request* request : {&send, &receive}) {
      PMPI_Wait(request, MPI_STATUS_IGNORE);
      PMPI_Request_free(request);
    }
  }

  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Request receive = MPI_REQUEST_NULL;
  char in = 0;
  char out = 0;
};

int await_partition(MPI_Request request, int partition) {
  for (int arrived = 0; arrived == 0;) PMPI_Parrived(request, partition, &arrived);
  return MPI_SUCCESS;
}

void poll_partition(Stage& stage, const RecordedCall& call) {
  int arrived = 0;
  if (const std::optional<op::Partitions> found = call.find<op::Partitions>()) {
    MPI_Request request = request_of(stage, *found, call);
    stage.waits_call_out = request == MPI_REQUEST_NULL;
    if (request == MPI_REQUEST_NULL) return;
    stage.make(await_partition, request, static_cast<int>(found->first));
    stage.make(MPI_Parrived, request, static_cast<int>(found->first), &arrived);
    return;
  }
  auto& held = stage.shared<HeldMessage>();
  if (held.receive == MPI_REQUEST_NULL) held.start(stage.quiet_comm);
  stage.make(MPI_Parrived, held.receive, 0, &arrived);
}
#endif

}  // namespace

void add_partitioned(Handlers& handlers) {
  handlers.insert({
    {"MPI_Psend_init", on<op::Persist>(set_up<true>)}, {"MPI_Precv_init", on<op::Persist>(set_up<false>)},
#if MPI_VERSION >= 4
        {"MPI_Pready", marking(mark_one)}, {"MPI_Pready_range", marking(mark_range)},
        {"MPI_Pready_list", marking(MarkList{})}, {"MPI_Parrived", poll_partition},
#endif
  });
}

void release_partitioned([[maybe_unused]] Stage& stage) {
#if MPI_VERSION >= 4
  if (auto& held = stage.shared<HeldMessage>(); held.receive != MPI_REQUEST_NULL) held.finish();
#endif
}

}  // namespace tracefold::replay
