// Graph topologies, and collectives among neighbours. Those are recorded as their plain operation, and the
// region tells them apart. A neighbour that is MPI_PROC_NULL has a block of no bytes.
#pragma once

#include "adapters/mpi/semantics/collectives.hpp"
#include "adapters/mpi/semantics/communicators.hpp"

namespace tracefold::mpi::meaning {

struct Neighbours {
  explicit Neighbours(const Part& part) : Neighbours{part.handle, part.comm.rank} {}
  Neighbours(MPI_Comm comm, int rank) {
    int topology = MPI_UNDEFINED;
    int in_count = 0;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART) {
      PMPI_Cartdim_get(comm, &in_count);
      for (int axis = 0; axis < in_count; ++axis) {
        in.resize(in.size() + 2);
        PMPI_Cart_shift(comm, axis, 1, &in[in.size() - 2], &in.back());
      }
      out = in;
    } else if (topology == MPI_GRAPH) {
      PMPI_Graph_neighbors_count(comm, rank, &in_count);
      in.resize(static_cast<std::size_t>(in_count));
      out = in;
    } else if (topology == MPI_DIST_GRAPH) {
      int out_count = 0;
      int is_weighted = 0;
      PMPI_Dist_graph_neighbors_count(comm, &in_count, &out_count, &is_weighted);
      // One longer, since a library may refuse a null array even for no neighbours.
      in.resize(static_cast<std::size_t>(in_count) + 1);
      out.resize(static_cast<std::size_t>(out_count) + 1);
      std::vector<int> weights(in.size() + out.size());
      PMPI_Dist_graph_neighbors(comm, in_count, in.data(), weights.data(), out_count, out.data(),
                                weights.data());
      in.pop_back();
      out.pop_back();
    }
  }

  std::vector<int> in;
  std::vector<int> out;
};

/// As the distance upwards from `node`, which is the same for all nodes of a regular graph.
inline void record_neighbour(Call& call, std::int64_t neighbour, std::int64_t node, std::int64_t nodes) {
  call.at_start(
      op::Argument{neighbour == MPI_PROC_NULL ? op::kNullPeer : (neighbour - node + nodes) % nodes});
}

/// The arguments are the number of nodes, the degree of each, and then the neighbours of each.
struct GraphCreate : AfterMeeting<GraphCreate> {
  static void describe(Call& call, MPI_Comm comm, int nodes, const int* ends, const int* edges,
                       int /*reorder*/, MPI_Comm* created) {
    call.at_start(op::Argument{nodes});
    for (int node = 0; node < nodes; ++node)
      call.at_start(op::Argument{ends[node] - (node == 0 ? 0 : ends[node - 1])});
    for (int node = 0, edge = 0; node < nodes; ++node) {
      for (; edge < ends[node]; ++edge) record_neighbour(call, edges[edge], node, nodes);
    }
    CommCreate::describe(call, comm, created);
  }
};

/// The arguments are the number of this rank's sources, the sources, and its destinations. They are asked
/// of the new communicator, since the library may choose their order.
struct DistGraphCreate : AfterMeeting<DistGraphCreate> {
  static void describe(Call& call, MPI_Comm comm, auto... rest) {
    MPI_Comm created = *argument_from_end<0>(rest...);
    int rank = 0;
    int size = 0;
    PMPI_Comm_rank(created, &rank);
    PMPI_Comm_size(created, &size);
    const Neighbours neighbours{created, rank};
    call.at_start(op::Argument{std::ssize(neighbours.in)});
    for (const int source : neighbours.in) record_neighbour(call, source, rank, size);
    for (const int destination : neighbours.out) record_neighbour(call, destination, rank, size);
    CommCreate::describe(call, comm, &created);
  }
};

/// For equal blocks: sets the size of one, and returns their sum.
inline std::int64_t equal_blocks(const std::vector<int>& neighbours, std::int64_t& block, std::int64_t count,
                                 Type type) {
  const std::int64_t real = std::ssize(neighbours) - std::ranges::count(neighbours, MPI_PROC_NULL);
  block = real == 0 ? 0 : bytes_of(count, type);
  return real * block;
}

std::int64_t listed_blocks(Part& part, const std::vector<int>& neighbours, const auto* counts, auto type_of) {
  return part.blocks(static_cast<int>(neighbours.size()), [&](int index) {
    return neighbours[static_cast<std::size_t>(index)] == MPI_PROC_NULL
               ? 0
               : bytes_of(counts[index], type_of(index));
  });
}

template <Kind TheKind>
struct EqualNeighbourExchange : Collective<EqualNeighbourExchange<TheKind>, TheKind> {
  static void count(Part& part, op::Collective& op, const void* /*out*/, auto out_count, Type out_type,
                    void* /*in*/, auto in_count, Type in_type, auto... /*rest*/) {
    const Neighbours neighbours{part};
    op.sent = equal_blocks(neighbours.out, op.send_block, out_count, out_type);
    op.received = equal_blocks(neighbours.in, op.receive_block, in_count, in_type);
  }
};
using NeighborAllgather = EqualNeighbourExchange<Kind::Allgather>;
using NeighborAlltoall = EqualNeighbourExchange<Kind::Alltoall>;

struct NeighborAllgatherv : Collective<NeighborAllgatherv, Kind::Allgatherv> {
  static void count(Part& part, op::Collective& op, const void* /*out*/, auto out_count, Type out_type,
                    void* /*in*/, const auto* in_counts, const auto* /*offsets*/, Type in_type,
                    auto... /*rest*/) {
    const Neighbours neighbours{part};
    op.sent = equal_blocks(neighbours.out, op.send_block, out_count, out_type);
    op.received = listed_blocks(part, neighbours.in, in_counts, [=](int /*index*/) { return in_type; });
  }
};

struct NeighborAlltoallv : Collective<NeighborAlltoallv, Kind::Alltoallv> {
  static void count(Part& part, op::Collective& op, const void* /*out*/, const auto* out_counts,
                    const auto* /*out_offsets*/, Type out_type, void* /*in*/, const auto* in_counts,
                    const auto* /*in_offsets*/, Type in_type, auto... /*rest*/) {
    const Neighbours neighbours{part};
    op.sent = listed_blocks(part, neighbours.out, out_counts, [=](int /*index*/) { return out_type; });
    op.received = listed_blocks(part, neighbours.in, in_counts, [=](int /*index*/) { return in_type; });
  }
};

struct NeighborAlltoallw : Collective<NeighborAlltoallw, Kind::Alltoallw> {
  static void count(Part& part, op::Collective& op, const void* /*out*/, const auto* out_counts,
                    const auto* /*out_offsets*/, const Type* out_types, void* /*in*/, const auto* in_counts,
                    const auto* /*in_offsets*/, const Type* in_types, auto... /*rest*/) {
    const Neighbours neighbours{part};
    op.sent = listed_blocks(part, neighbours.out, out_counts, [=](int index) { return out_types[index]; });
    op.received = listed_blocks(part, neighbours.in, in_counts, [=](int index) { return in_types[index]; });
  }
};

}  // namespace tracefold::mpi::meaning
