// Puts, gets and atomic operations. Those add up integers, whatever their type and operator were.
#include <algorithm>
#include <climits>

#include "replay/mpi/handlers.hpp"
#include "replay/mpi/windows.hpp"

namespace tracefold::replay {
namespace {

/// The widest integers that make up that many bytes.
Payload numbers_in(std::int64_t bytes) {
  std::int64_t width = 1;
  MPI_Datatype type = MPI_UNSIGNED_CHAR;
  for (const auto& [size, name] :
       {std::pair{2, MPI_SHORT}, std::pair{4, MPI_INT}, std::pair{8, MPI_LONG_LONG}}) {
    if (bytes % size == 0) {
      width = size;
      type = name;
    }
  }
  if (bytes / width > INT_MAX)
    throw Error{"an accumulation of more than 2^31 elements cannot be replayed by this version"};
  return {static_cast<int>(bytes / width), type};
}

/// The arguments of one access. One without a record went to nobody.
struct Access {
  Access(Stage& stage, Windows& windows, const std::optional<op::RemoteAccess>& recorded)
      : out{windows.outgoing}, in{windows.incoming}, window{windows.locked} {
    if (!recorded) return;
    const LiveWindow& live = windows.at(recorded->window);
    window = live.handle;
    peer = static_cast<int>(recorded->peer);
    if (!live.starts.empty()) start = live.starts.at(static_cast<std::size_t>(peer));
    switch (recorded->kind) {
      case op::AccessKind::Put: data = stage.buffers.payload(recorded->sent); break;
      case op::AccessKind::Get: data = stage.buffers.payload(recorded->received); break;
      case op::AccessKind::Accumulate: data = numbers_in(recorded->sent); break;
      default:
        data = numbers_in(recorded->received);
        if (recorded->sent == 0) how = MPI_NO_OP;
        // For the calls that take one element.
        single = recorded->received == 2 * sizeof(double) ? MPI_C_DOUBLE_COMPLEX : data.type;
        compared = out + recorded->received;
    }
  }

  const char* out;
  const char* compared = out + sizeof(int);
  char* in;
  MPI_Win window;
  int peer = MPI_PROC_NULL;
  MPI_Aint start = 0;
  Payload data{0, MPI_INT};
  MPI_Datatype single = MPI_INT;
  MPI_Op how = MPI_SUM;
};

/// `make` leaves the request alone unless its call has one.
Handler accessing(void (*make)(Stage&, const Access&, MPI_Request*)) {
  return [make](Stage& stage, const RecordedCall& call) {
    const std::optional<op::RemoteAccess> recorded = call.find<op::RemoteAccess>();
    const Access access{stage, stage.shared<Windows>(), recorded};
    if (access.window == MPI_WIN_NULL) return;
    LiveRequest request;
    make(stage, access, &request.handle);
    const std::int64_t id = recorded ? recorded->request : op::kNoRequest;
    if (id != op::kNoRequest || request.handle != MPI_REQUEST_NULL) stage.add_request(id, std::move(request));
  };
}

}  // namespace

void add_remote_accesses(Handlers& handlers) {
#define TRACEFOLD_ACCESS(function, ...)                                                                      \
  handlers[#function] = accessing([](Stage& stage, const Access& a, [[maybe_unused]] MPI_Request* request) { \
    stage.make(function, __VA_ARGS__);                                                                       \
  })
#define TRACEFOLD_BOTH_FORMS(plain, with_request, ...) \
  TRACEFOLD_ACCESS(plain, __VA_ARGS__, a.window);      \
  TRACEFOLD_ACCESS(with_request, __VA_ARGS__, a.window, request)
  TRACEFOLD_BOTH_FORMS(MPI_Put, MPI_Rput, a.out, a.data.count, a.data.type, a.peer, a.start, a.data.count,
                       a.data.type);
  TRACEFOLD_BOTH_FORMS(MPI_Get, MPI_Rget, a.in, a.data.count, a.data.type, a.peer, a.start, a.data.count,
                       a.data.type);
  TRACEFOLD_BOTH_FORMS(MPI_Accumulate, MPI_Raccumulate, a.out, a.data.count, a.data.type, a.peer, a.start,
                       a.data.count, a.data.type, MPI_SUM);
  TRACEFOLD_BOTH_FORMS(MPI_Get_accumulate, MPI_Rget_accumulate, a.out, a.data.count, a.data.type, a.in,
                       a.data.count, a.data.type, a.peer, a.start, a.data.count, a.data.type, a.how);
  TRACEFOLD_ACCESS(MPI_Fetch_and_op, a.out, a.in, a.single, a.peer, a.start, a.how, a.window);
  TRACEFOLD_ACCESS(MPI_Compare_and_swap, a.out, a.compared, a.in, a.data.type, a.peer, a.start, a.window);
#undef TRACEFOLD_BOTH_FORMS
#undef TRACEFOLD_ACCESS
}

}  // namespace tracefold::replay
