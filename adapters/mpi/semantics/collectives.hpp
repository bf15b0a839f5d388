// Collectives, blocking or not. Each struct counts the bytes of a naive exchange, and reads only the
// arguments that the standard makes meaningful on this rank.
#pragma once

#include <algorithm>
#include <vector>

#include "adapters/mpi/semantics/meaning.hpp"

namespace tracefold::mpi::meaning {

using Type = MPI_Datatype;
using Kind = op::CollectiveKind;

/// One rank's part in a collective.
struct Part {
  Call& call;
  MPI_Comm handle;
  CommInfo comm;
  std::vector<std::int64_t>* kept_arguments = nullptr;  ///< If set, they go here and not into the trace.
  op::Collective operation{};

  void argument(std::int64_t value) {
    if (kept_arguments != nullptr) return kept_arguments->push_back(value);
    call.at_start(op::Argument{value});
  }

  /// With MPI_IN_PLACE, a rank exchanges nothing with itself.
  std::int64_t partners(const void* buffer) {
    operation.in_place = buffer == MPI_IN_PLACE ? 1 : 0;
    return comm.peers - operation.in_place;
  }
  [[nodiscard]] bool in_place() const { return operation.in_place != 0; }

  bool is_root(int root) {
    operation.root = peer_of(root);
    return comm.is_inter ? root == MPI_ROOT : root == comm.rank;
  }
  /// Whether this rank exchanges a block with the root. Call after partners() on the root.
  [[nodiscard]] bool has_own_block() const { return operation.root >= 0 && !in_place(); }

  std::int64_t reduced(std::int64_t count, Type type) {
    operation.element_size = bytes_of(count > 0 ? 1 : 0, type);
    return operation.send_block = operation.receive_block = count * operation.element_size;
  }

  /// Records `count` block sizes, and returns their sum, without the own block if that stays in place.
  template <class BlockSize>
  std::int64_t blocks(int count, BlockSize block_size) {
    std::int64_t sum = 0;
    for (int rank = 0; rank < count; ++rank) {
      const std::int64_t bytes = block_size(rank);
      argument(bytes);
      sum += in_place() && rank == comm.rank ? 0 : bytes;
    }
    return sum;
  }
  std::int64_t blocks(const auto* counts, Type type) {
    // With counts of zero, the type need not be a valid one.
    const std::int64_t element =
        bytes_of(std::any_of(counts, counts + comm.peers, std::identity{}) ? 1 : 0, type);
    return blocks(comm.peers, [&](int rank) { return counts[rank] * element; });
  }
};

inline void start_collective(Call& call, const op::Collective& started, const note::Awaited& awaited,
                             const MPI_Request* variable) {
  const std::int64_t id = Call::requests().next_id();
  Call::requests().add(variable, {.kind = PendingRequest::Kind::Collective,
                                  .id = id,
                                  .awaited = awaited,
                                  .collective = {started.comm, started.root, started.kind, started.sent,
                                                 started.received, id}});
  call.at_start(op::CollectiveStart{started, id});
}

/// The communicator is the last argument, or the one before the request. `Meaning::count` gets all of them.
template <class Meaning, Kind TheKind>
struct Collective {
  static op::Collective measure(Part& part, auto... arguments) {
    part.operation = {.comm = part.comm.id, .root = op::kAnyPeer, .kind = TheKind};
    Meaning::count(part, part.operation, arguments...);
    return part.operation;
  }

  static constexpr bool kHasRoot = TheKind == Kind::Bcast || TheKind == Kind::Reduce ||
                                   TheKind == Kind::Gather || TheKind == Kind::Gatherv ||
                                   TheKind == Kind::Scatter || TheKind == Kind::Scatterv;

  static int run(Call& call, auto* real, auto... arguments) {
    constexpr std::size_t kAfterComm = kEndsInRequest<decltype(arguments)...> ? 1 : 0;
    MPI_Comm comm = argument_from_end<kAfterComm>(arguments...);
    if constexpr (kAfterComm == 0) {
      std::int64_t root = op::kAnyPeer;
      if constexpr (kHasRoot) root = peer_of(argument_from_end<1>(arguments...));
      call.await(call.join(call.peek(comm), root));
    }
    const auto operation = call.settled([=, &call] {
      Part part{call, comm, call.comm(comm)};
      return part.comm.is_known() ? measure(part, arguments...) : op::Collective{.comm = op::kNoComm};
    });
    return call.on_success(call.forward(real, arguments...), [&] {
      if constexpr (kAfterComm == 0) {
        call.at_end(operation());
      } else if (const op::Collective started = operation(); started.comm != op::kNoComm) {
        start_collective(call, started, call.join(call.peek(comm), started.root),
                         argument_from_end<0>(arguments...));
      }
    });
  }
};

struct Barrier : Collective<Barrier, Kind::Barrier>, Frequent {
  static void count(Part& /*part*/, op::Collective& /*op*/, auto... /*rest*/) {}
};

struct Bcast : Collective<Bcast, Kind::Bcast>, Frequent {
  static void count(Part& part, op::Collective& op, void* /*buffer*/, auto count, Type type, int root,
                    auto... /*rest*/) {
    const bool is_root = part.is_root(root);
    if (root == MPI_PROC_NULL) return;
    op.send_block = op.receive_block = bytes_of(count, type);
    if (is_root) op.sent = part.comm.peers * op.send_block;
    if (part.has_own_block()) op.received = op.receive_block;
  }
};

struct Scatter : Collective<Scatter, Kind::Scatter>, Frequent {
  static void count(Part& part, op::Collective& op, const void* /*out*/, auto out_count, Type out_type,
                    void* in, auto in_count, Type in_type, int root, auto... /*rest*/) {
    if (part.is_root(root)) {
      op.send_block = bytes_of(out_count, out_type);
      op.sent = part.partners(in) * op.send_block;
    }
    if (part.has_own_block()) op.received = op.receive_block = bytes_of(in_count, in_type);
  }
};

struct Scatterv : Collective<Scatterv, Kind::Scatterv> {
  static void count(Part& part, op::Collective& op, const void* /*out*/, const auto* out_counts,
                    const auto* /*offsets*/, Type out_type, void* in, auto in_count, Type in_type, int root,
                    auto... /*rest*/) {
    if (part.is_root(root)) {
      part.partners(in);
      op.sent = part.blocks(out_counts, out_type);
    }
    if (part.has_own_block()) op.received = op.receive_block = bytes_of(in_count, in_type);
  }
};

struct Gather : Collective<Gather, Kind::Gather>, Frequent {
  static void count(Part& part, op::Collective& op, const void* out, auto out_count, Type out_type,
                    void* /*in*/, auto in_count, Type in_type, int root, auto... /*rest*/) {
    if (part.is_root(root)) {
      op.receive_block = bytes_of(in_count, in_type);
      op.received = part.partners(out) * op.receive_block;
    }
    if (part.has_own_block()) op.sent = op.send_block = bytes_of(out_count, out_type);
  }
};

struct Gatherv : Collective<Gatherv, Kind::Gatherv> {
  static void count(Part& part, op::Collective& op, const void* out, auto out_count, Type out_type,
                    void* /*in*/, const auto* in_counts, const auto* /*offsets*/, Type in_type, int root,
                    auto... /*rest*/) {
    if (part.is_root(root)) {
      part.partners(out);
      op.received = part.blocks(in_counts, in_type);
    }
    if (part.has_own_block()) op.sent = op.send_block = bytes_of(out_count, out_type);
  }
};

struct Reduce : Collective<Reduce, Kind::Reduce>, Frequent {
  static void count(Part& part, op::Collective& op, const void* out, void* /*in*/, auto count, Type type,
                    MPI_Op /*how*/, int root, auto... /*rest*/) {
    const bool is_root = part.is_root(root);
    if (root == MPI_PROC_NULL) return;
    const std::int64_t block = part.reduced(count, type);
    if (is_root) op.received = part.partners(out) * block;
    if (part.has_own_block()) op.sent = block;
  }
};

template <Kind TheKind>
struct EqualExchange : Collective<EqualExchange<TheKind>, TheKind>, Frequent {
  static void count(Part& part, op::Collective& op, const void* out, auto out_count, Type out_type,
                    void* /*in*/, auto in_count, Type in_type, auto... /*rest*/) {
    const std::int64_t partners = part.partners(out);
    op.receive_block = bytes_of(in_count, in_type);
    op.send_block = part.in_place() ? op.receive_block : bytes_of(out_count, out_type);
    op.sent = partners * op.send_block;
    op.received = partners * op.receive_block;
  }
};
using Allgather = EqualExchange<Kind::Allgather>;
using Alltoall = EqualExchange<Kind::Alltoall>;

struct Allgatherv : Collective<Allgatherv, Kind::Allgatherv> {
  static void count(Part& part, op::Collective& op, const void* out, auto out_count, Type out_type,
                    void* /*in*/, const auto* in_counts, const auto* /*offsets*/, Type in_type,
                    auto... /*rest*/) {
    const std::int64_t partners = part.partners(out);
    op.send_block =
        part.in_place() ? bytes_of(in_counts[part.comm.rank], in_type) : bytes_of(out_count, out_type);
    op.sent = partners * op.send_block;
    op.received = part.blocks(in_counts, in_type);
  }
};

// These two record the sizes to send, unless in place, and then the sizes to receive.

struct Alltoallv : Collective<Alltoallv, Kind::Alltoallv> {
  static void count(Part& part, op::Collective& op, const void* out, const auto* out_counts,
                    const auto* /*out_offsets*/, Type out_type, void* /*in*/, const auto* in_counts,
                    const auto* /*in_offsets*/, Type in_type, auto... /*rest*/) {
    part.partners(out);
    if (!part.in_place()) op.sent = part.blocks(out_counts, out_type);
    op.received = part.blocks(in_counts, in_type);
    if (part.in_place()) op.sent = op.received;
  }
};

struct Alltoallw : Collective<Alltoallw, Kind::Alltoallw> {
  static void count(Part& part, op::Collective& op, const void* out, const auto* out_counts,
                    const auto* /*out_offsets*/, const Type* out_types, void* /*in*/, const auto* in_counts,
                    const auto* /*in_offsets*/, const Type* in_types, auto... /*rest*/) {
    part.partners(out);
    if (!part.in_place())
      op.sent =
          part.blocks(part.comm.peers, [&](int rank) { return bytes_of(out_counts[rank], out_types[rank]); });
    op.received =
        part.blocks(part.comm.peers, [&](int rank) { return bytes_of(in_counts[rank], in_types[rank]); });
    if (part.in_place()) op.sent = op.received;
  }
};

struct Allreduce : Collective<Allreduce, Kind::Allreduce>, Frequent {
  static void count(Part& part, op::Collective& op, const void* out, void* /*in*/, auto count, Type type,
                    auto... /*rest*/) {
    op.sent = op.received = part.partners(out) * part.reduced(count, type);
  }
};

struct ReduceScatter : Collective<ReduceScatter, Kind::ReduceScatter> {
  static void count(Part& part, op::Collective& op, const void* out, void* /*in*/, const auto* counts,
                    Type type, auto... /*rest*/) {
    const std::int64_t partners = part.partners(out);
    op.element_size = bytes_of(1, type);
    op.receive_block = counts[part.comm.rank] * op.element_size;
    op.sent = part.blocks(part.comm.size, [&](int rank) { return counts[rank] * op.element_size; });
    op.received = partners * op.receive_block;
  }
};

struct ReduceScatterBlock : Collective<ReduceScatterBlock, Kind::ReduceScatterBlock> {
  static void count(Part& part, op::Collective& op, const void* out, void* /*in*/, auto count, Type type,
                    auto... /*rest*/) {
    part.partners(out);
    op.sent = op.received = (part.comm.size - op.in_place) * part.reduced(count, type);
  }
};

template <Kind TheKind>
struct PrefixReduction : Collective<PrefixReduction<TheKind>, TheKind> {
  static void count(Part& part, op::Collective& op, const void* out, void* /*in*/, auto count, Type type,
                    auto... /*rest*/) {
    part.partners(out);
    const std::int64_t block = part.reduced(count, type);
    const int own = TheKind == Kind::Scan && !part.in_place() ? 1 : 0;
    op.sent = (part.comm.size - part.comm.rank - 1 + own) * block;
    op.received = (part.comm.rank + own) * block;
  }
};
using Scan = PrefixReduction<Kind::Scan>;
using Exscan = PrefixReduction<Kind::Exscan>;

}  // namespace tracefold::mpi::meaning
