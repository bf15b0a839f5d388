// Collectives of all ranks or of neighbours: blocking, non-blocking and persistent.
#include <algorithm>
#include <bit>

#include "replay/mpi/collective_arguments.hpp"
#include "replay/mpi/handlers.hpp"
#include "replay/mpi/library.hpp"
#include "replay/mpi/persistent.hpp"

namespace tracefold::replay {
namespace {

using Form = CollectiveArguments::Form;

enum class Among : std::uint8_t { All, Neighbours };

/// Makes one form of a call. The blocking one ignores the request.
using Invoke = void(Stage& stage, const CollectiveArguments& arguments, MPI_Request* request);

/// No block is recorded for a side without neighbours, but Open MPI wants those of both sides to be equal.
void even_out(op::Collective& call, const Neighbours& neighbours) {
  const auto is_nobody = [](int rank) { return rank == MPI_PROC_NULL; };
  if (std::ranges::all_of(neighbours.out, is_nobody)) call.send_block = call.receive_block;
  if (std::ranges::all_of(neighbours.in, is_nobody)) call.receive_block = call.send_block;
}

class Collective {
 public:
  Collective(Among among, Form form, Invoke* invoke) : among_{among}, form_{form}, invoke_{invoke} {}

  void operator()(Stage& stage, const RecordedCall& call) {
    if (form_ == Form::Persistent) return set_up(stage, call);
    if (form_ == Form::Starting) return start(stage, call);
    if (const std::optional<op::Collective> recorded = call.find<op::Collective>()) {
      make(stage, *recorded, call.arguments, reused_);
      stage.buffers.take_back(std::exchange(reused_.memory, {}));
    }
  }

 private:
  void make(Stage& stage, op::Collective recorded, std::span<const std::int64_t> sizes,
            LiveRequest& request) {
    const Neighbours* neighbours = among_ == Among::All ? nullptr : neighbours_in(stage, recorded.comm);
    if (among_ == Among::Neighbours && neighbours == nullptr) {
      stage.waits_call_out = true;  // The topology was made out of sight, so no member has it.
      return;
    }
    if (neighbours != nullptr) even_out(recorded, *neighbours);
    if (neighbours != nullptr && neighbours->may_swap_blocks) sizes = with_room_for_swaps(sizes, *neighbours);
    invoke_(stage, {stage, recorded, sizes, neighbours, form_, request}, &request.handle);
  }

  /// Each block from a repeated neighbour gets room for the largest of them.
  std::span<const std::int64_t> with_room_for_swaps(std::span<const std::int64_t> sizes,
                                                    const Neighbours& neighbours) {
    const std::vector<int>& sources = neighbours.in;
    if (sizes.size() < sources.size()) return sizes;
    widened_.assign(sizes.begin(), sizes.end());
    const std::span<std::int64_t> received = std::span{widened_}.last(sources.size());
    for (std::size_t i = 0; i < sources.size(); ++i) {
      for (std::size_t j = 0; j < sources.size(); ++j) {
        if (sources[i] == sources[j]) received[i] = std::max(received[i], received[j]);
      }
    }
    return widened_;
  }

  void start(Stage& stage, const RecordedCall& call) {
    const std::optional<op::CollectiveStart> recorded = call.find<op::CollectiveStart>();
    if (!recorded) return;
    LiveRequest request;
    make(stage, recorded->call, call.arguments, request);
    stage.add_request(recorded->request, std::move(request));
  }

  /// The arguments are the collective's arrays, and then its fields but for the communicator.
  void set_up(Stage& stage, const RecordedCall& call) {
    auto fields = fields_of(op::Collective{});
    const std::optional<op::Persist> made = call.find<op::Persist>();
    if (!made || call.arguments.size() + 1 < fields.size()) {
      stage.waits_call_out = true;
      return;
    }
    const std::span<const std::int64_t> arguments = call.arguments;
    const std::size_t listed = arguments.size() + 1 - fields.size();
    fields.front() = made->comm;
    std::ranges::copy(arguments.subspan(listed), fields.begin() + 1);
    PersistentRequest request;
    make(stage, std::bit_cast<op::Collective>(fields), arguments.first(listed), request.live);
    stage.shared<PersistentRequests>()[made->handle] = std::move(request);
  }

  Among among_;
  Form form_;
  Invoke* invoke_;
  LiveRequest reused_;
  std::vector<std::int64_t> widened_;
};

}  // namespace

#define TRACEFOLD_FORM(among, form, name, ...)                                                  \
  handlers[name] = Collective {                                                                 \
    Among::among, Form::form,                                                                   \
        [](Stage& stage, const CollectiveArguments& a, [[maybe_unused]] MPI_Request* request) { \
          stage.make(__VA_ARGS__);                                                              \
        }                                                                                       \
  }
#ifdef TRACEFOLD_PERSISTENT
#define TRACEFOLD_PERSISTENT_FORM(among, name, ...)                                                \
  TRACEFOLD_FORM(among, Persistent, "MPI_" #name "_init", TRACEFOLD_PERSISTENT(name), __VA_ARGS__, \
                 MPI_INFO_NULL, request)
#else
#define TRACEFOLD_PERSISTENT_FORM(...)
#endif
#define TRACEFOLD_COLLECTIVE(among, name, starting, ...)                                   \
  TRACEFOLD_FORM(among, Blocking, "MPI_" #name, MPI_##name, __VA_ARGS__);                  \
  TRACEFOLD_FORM(among, Starting, "MPI_" #starting, MPI_##starting, __VA_ARGS__, request); \
  TRACEFOLD_PERSISTENT_FORM(among, name, __VA_ARGS__)

void add_collectives(Handlers& handlers) {
  TRACEFOLD_COLLECTIVE(All, Barrier, Ibarrier, a.comm);
  TRACEFOLD_COLLECTIVE(All, Bcast, Ibcast, a.in, a.received.count, a.received.type, a.root, a.comm);
  TRACEFOLD_COLLECTIVE(All, Scatter, Iscatter, a.out, a.sent.count, a.sent.type, a.target, a.received.count,
                       a.received.type, a.root, a.comm);
  TRACEFOLD_COLLECTIVE(All, Scatterv, Iscatterv, a.out, a.outs.counts, a.outs.offsets, MPI_BYTE, a.target,
                       a.received.count, a.received.type, a.root, a.comm);
  TRACEFOLD_COLLECTIVE(All, Gather, Igather, a.source, a.sent.count, a.sent.type, a.in, a.received.count,
                       a.received.type, a.root, a.comm);
  TRACEFOLD_COLLECTIVE(All, Gatherv, Igatherv, a.source, a.sent.count, a.sent.type, a.in, a.ins.counts,
                       a.ins.offsets, MPI_BYTE, a.root, a.comm);
  TRACEFOLD_COLLECTIVE(All, Allgather, Iallgather, a.source, a.sent.count, a.sent.type, a.in,
                       a.received.count, a.received.type, a.comm);
  TRACEFOLD_COLLECTIVE(All, Allgatherv, Iallgatherv, a.source, a.sent.count, a.sent.type, a.in, a.ins.counts,
                       a.ins.offsets, MPI_BYTE, a.comm);
  TRACEFOLD_COLLECTIVE(All, Alltoall, Ialltoall, a.source, a.sent.count, a.sent.type, a.in, a.received.count,
                       a.received.type, a.comm);
  TRACEFOLD_COLLECTIVE(All, Alltoallv, Ialltoallv, a.source, a.outs.counts, a.outs.offsets, MPI_BYTE, a.in,
                       a.ins.counts, a.ins.offsets, MPI_BYTE, a.comm);
  TRACEFOLD_COLLECTIVE(All, Alltoallw, Ialltoallw, a.source, a.outs.counts, a.outs.offsets, a.types, a.in,
                       a.ins.counts, a.ins.offsets, a.types, a.comm);
  TRACEFOLD_COLLECTIVE(All, Reduce, Ireduce, a.source, a.in, a.elements, a.element, MPI_SUM, a.root, a.comm);
  TRACEFOLD_COLLECTIVE(All, Allreduce, Iallreduce, a.source, a.in, a.elements, a.element, MPI_SUM, a.comm);
  TRACEFOLD_COLLECTIVE(All, Reduce_scatter, Ireduce_scatter, a.source, a.in, a.ins.counts, a.element, MPI_SUM,
                       a.comm);
  TRACEFOLD_COLLECTIVE(All, Reduce_scatter_block, Ireduce_scatter_block, a.source, a.in, a.elements,
                       a.element, MPI_SUM, a.comm);
  TRACEFOLD_COLLECTIVE(All, Scan, Iscan, a.source, a.in, a.elements, a.element, MPI_SUM, a.comm);
  TRACEFOLD_COLLECTIVE(All, Exscan, Iexscan, a.source, a.in, a.elements, a.element, MPI_SUM, a.comm);

  TRACEFOLD_COLLECTIVE(Neighbours, Neighbor_allgather, Ineighbor_allgather, a.out, a.sent.count, a.sent.type,
                       a.in, a.received.count, a.received.type, a.comm);
  TRACEFOLD_COLLECTIVE(Neighbours, Neighbor_allgatherv, Ineighbor_allgatherv, a.out, a.sent.count,
                       a.sent.type, a.in, a.ins.counts, a.ins.offsets, MPI_BYTE, a.comm);
  TRACEFOLD_COLLECTIVE(Neighbours, Neighbor_alltoall, Ineighbor_alltoall, a.out, a.sent.count, a.sent.type,
                       a.in, a.received.count, a.received.type, a.comm);
  TRACEFOLD_COLLECTIVE(Neighbours, Neighbor_alltoallv, Ineighbor_alltoallv, a.out, a.outs.counts,
                       a.outs.offsets, MPI_BYTE, a.in, a.ins.counts, a.ins.offsets, MPI_BYTE, a.comm);
  TRACEFOLD_COLLECTIVE(Neighbours, Neighbor_alltoallw, Ineighbor_alltoallw, a.out, a.outs.counts,
                       a.outs.wide_offsets, a.types, a.in, a.ins.counts, a.ins.wide_offsets, a.types, a.comm);
}

}  // namespace tracefold::replay
