// Data moves as bytes. A reduction adds up numbers of the recorded element's width, whatever its operator
// was.
#include <algorithm>
#include <climits>

#include "replay/mpi/handlers.hpp"

namespace tracefold::replay {
namespace {

int as_int(std::int64_t value) {
  if (value < 0 || value > INT_MAX)
    throw Error{"a collective with counts or offsets above 2^31 cannot be replayed by this version"};
  return static_cast<int>(value);
}

/// The arguments of one collective call, worked out from its record.
class Arguments {
 public:
  Arguments(Stage& stage, const op::Collective& recorded, const RecordedCall& call, bool blocks)
      : comm{stage.comm(recorded.comm)},
        root{mpi_rank(recorded.root)},
        in{stage.buffers.incoming()},
        out{stage.buffers.outgoing()},
        sent{stage.buffers.payload(recorded.send_block)},
        received{stage.buffers.payload(recorded.receive_block)} {
    for (const auto& [size, name] :
         {std::pair{2, MPI_SHORT}, std::pair{4, MPI_INT}, std::pair{8, MPI_DOUBLE}}) {
      if (recorded.element_size > 0 && recorded.element_size % size == 0) {
        unit_ = size;
        element = name;
      }
    }
    if (recorded.element_size > 0) elements = as_int(recorded.receive_block / unit_);
    lay_out(call.arguments, recorded);
    if (!blocks) {
      const Membership self = membership_in(stage.definition(recorded.comm), stage.world_rank);
      request.memory = stage.buffers.lend(
          std::max(listed_bytes_,
                   std::max(recorded.received,
                            recorded.receive_block * (recorded.in_place != 0 ? self.peers : 1))) +
          recorded.receive_block);
      in = request.memory.memory;
    }
    source = recorded.in_place != 0 ? MPI_IN_PLACE : out;
    target = recorded.in_place != 0 ? MPI_IN_PLACE : in;
  }

  MPI_Comm comm;
  int root;
  void* in;
  void* out;
  const void* source = nullptr;  ///< `out`, or MPI_IN_PLACE.
  void* target = nullptr;        ///< `in`, or MPI_IN_PLACE.
  Payload sent;
  Payload received;
  int elements = 0;
  MPI_Datatype element = MPI_UNSIGNED_CHAR;
  // For calls with arrays. Where a call has only one, both sides point to it.
  const int* out_counts = nullptr;
  const int* out_offsets = nullptr;
  const int* in_counts = nullptr;
  const int* in_offsets = nullptr;
  LiveRequest request;

 private:
  void lay_out(const std::vector<std::int64_t>& sizes, const op::Collective& recorded) {
    if (sizes.empty()) return;
    const bool has_both =
        (recorded.kind == op::CollectiveKind::Alltoallv || recorded.kind == op::CollectiveKind::Alltoallw) &&
        recorded.in_place == 0;
    const std::size_t in_start = has_both ? sizes.size() / 2 : 0;
    request.counts.resize(2 * sizes.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (i == in_start) listed_bytes_ = 0;
      request.counts[i] = as_int(sizes[i] / unit_);
      request.counts[sizes.size() + i] = as_int(listed_bytes_ / unit_);
      listed_bytes_ += sizes[i];
    }
    if (recorded.kind == op::CollectiveKind::Alltoallw) request.types.assign(sizes.size(), MPI_BYTE);
    out_counts = request.counts.data();
    out_offsets = out_counts + sizes.size();
    in_counts = out_counts + in_start;
    in_offsets = out_offsets + in_start;
  }

  std::int64_t unit_ = 1;
  std::int64_t listed_bytes_ = 0;
};

/// `invoke(function, arguments, extra...)` calls either form; the non-blocking one gets its request as
/// `extra`.
void add_pair(Handlers& handlers, std::string_view name, auto* blocking, std::string_view starting_name,
              auto* starting, auto invoke) {
  handlers[name] =
      on<op::Collective>([=](Stage& stage, const op::Collective& recorded, const RecordedCall& call) {
        Arguments arguments{stage, recorded, call, true};
        invoke(blocking, arguments);
      });
  handlers[starting_name] = on<op::CollectiveStart>(
      [=](Stage& stage, const op::CollectiveStart& recorded, const RecordedCall& call) {
        Arguments arguments{stage, recorded.call, call, false};
        invoke(starting, arguments, &arguments.request.handle);
        stage.add_request(recorded.request, std::move(arguments.request));
      });
}

}  // namespace

void add_collectives(Handlers& handlers) {
#define TRACEFOLD_COLLECTIVE(blocking, starting, ...)          \
  add_pair(handlers, #blocking, blocking, #starting, starting, \
           [](auto* function, Arguments& a, auto... request) { function(__VA_ARGS__, a.comm, request...); })

  add_pair(handlers, "MPI_Barrier", MPI_Barrier, "MPI_Ibarrier", MPI_Ibarrier,
           [](auto* function, Arguments& a, auto... request) { function(a.comm, request...); });
  TRACEFOLD_COLLECTIVE(MPI_Bcast, MPI_Ibcast, a.in, a.received.count, a.received.type, a.root);
  TRACEFOLD_COLLECTIVE(MPI_Scatter, MPI_Iscatter, a.out, a.sent.count, a.sent.type, a.target,
                       a.received.count, a.received.type, a.root);
  TRACEFOLD_COLLECTIVE(MPI_Scatterv, MPI_Iscatterv, a.out, a.out_counts, a.out_offsets, MPI_BYTE, a.target,
                       a.received.count, a.received.type, a.root);
  TRACEFOLD_COLLECTIVE(MPI_Gather, MPI_Igather, a.source, a.sent.count, a.sent.type, a.in, a.received.count,
                       a.received.type, a.root);
  TRACEFOLD_COLLECTIVE(MPI_Gatherv, MPI_Igatherv, a.source, a.sent.count, a.sent.type, a.in, a.in_counts,
                       a.in_offsets, MPI_BYTE, a.root);
  TRACEFOLD_COLLECTIVE(MPI_Allgather, MPI_Iallgather, a.source, a.sent.count, a.sent.type, a.in,
                       a.received.count, a.received.type);
  TRACEFOLD_COLLECTIVE(MPI_Allgatherv, MPI_Iallgatherv, a.source, a.sent.count, a.sent.type, a.in,
                       a.in_counts, a.in_offsets, MPI_BYTE);
  TRACEFOLD_COLLECTIVE(MPI_Alltoall, MPI_Ialltoall, a.source, a.sent.count, a.sent.type, a.in,
                       a.received.count, a.received.type);
  TRACEFOLD_COLLECTIVE(MPI_Alltoallv, MPI_Ialltoallv, a.source, a.out_counts, a.out_offsets, MPI_BYTE, a.in,
                       a.in_counts, a.in_offsets, MPI_BYTE);
  TRACEFOLD_COLLECTIVE(MPI_Alltoallw, MPI_Ialltoallw, a.source, a.out_counts, a.out_offsets,
                       a.request.types.data(), a.in, a.in_counts, a.in_offsets, a.request.types.data());
  TRACEFOLD_COLLECTIVE(MPI_Reduce, MPI_Ireduce, a.source, a.in, a.elements, a.element, MPI_SUM, a.root);
  TRACEFOLD_COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, a.source, a.in, a.elements, a.element, MPI_SUM);
  TRACEFOLD_COLLECTIVE(MPI_Reduce_scatter, MPI_Ireduce_scatter, a.source, a.in, a.in_counts, a.element,
                       MPI_SUM);
  TRACEFOLD_COLLECTIVE(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, a.source, a.in, a.elements,
                       a.element, MPI_SUM);
  TRACEFOLD_COLLECTIVE(MPI_Scan, MPI_Iscan, a.source, a.in, a.elements, a.element, MPI_SUM);
  TRACEFOLD_COLLECTIVE(MPI_Exscan, MPI_Iexscan, a.source, a.in, a.elements, a.element, MPI_SUM);
#undef TRACEFOLD_COLLECTIVE
}

}  // namespace tracefold::replay
