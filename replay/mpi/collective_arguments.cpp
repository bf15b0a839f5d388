#include "replay/mpi/collective_arguments.hpp"

#include <algorithm>
#include <climits>
#include <cstring>

namespace tracefold::replay {
namespace {

using Kind = op::CollectiveKind;

int as_int(std::int64_t value) {
  if (value < 0 || value > INT_MAX)
    throw Error{"a collective with counts or offsets above 2^31 cannot be replayed by this version"};
  return static_cast<int>(value);
}

bool has_two_arrays(Kind kind) { return kind == Kind::Alltoallv || kind == Kind::Alltoallw; }

// The room for a call's equal blocks. The totals leave out a block that stays in place.

std::int64_t room_to_receive(const op::Collective& call, const Neighbours* neighbours) {
  if (neighbours != nullptr) return wrapping_mul(call.receive_block, std::ssize(neighbours->in));
  const bool from_each = call.kind == Kind::Gather || call.kind == Kind::Allgather ||
                         call.kind == Kind::Alltoall || call.kind == Kind::ReduceScatterBlock;
  return wrapping_add(call.receive_block, from_each ? call.received : 0);
}

std::int64_t room_to_send(const op::Collective& call, const Neighbours* neighbours) {
  if (neighbours != nullptr) return wrapping_mul(call.send_block, std::ssize(neighbours->out));
  const bool to_each =
      call.kind == Kind::Scatter || call.kind == Kind::Alltoall || call.kind == Kind::ReduceScatterBlock;
  return wrapping_add(call.send_block, to_each ? call.sent : 0);
}

}  // namespace

CollectiveArguments::CollectiveArguments(Stage& stage, const op::Collective& recorded,
                                         std::span<const std::int64_t> sizes, const Neighbours* neighbours,
                                         Form form, LiveRequest& storage)
    : comm{stage.comm(recorded.comm)},
      root{mpi_rank(recorded.root)},
      in{stage.buffers.incoming()},
      out{stage.buffers.outgoing()},
      sent{stage.buffers.payload(recorded.send_block)},
      received{stage.buffers.payload(recorded.receive_block)} {
  if (recorded.element_size > 0) choose_element(recorded);
  // Open MPI skips a call without data, and then loses count of the intercommunicator's non-blocking ones.
  if (recorded.root == op::kNullPeer && form != Form::Blocking) received.count = elements = 1;
  if (!sizes.empty() || neighbours != nullptr) lay_out(recorded, sizes, neighbours, storage);
  // The common buffers do not allow for these: a rank may have more neighbours than there are ranks.
  const bool is_unplanned = form == Form::Persistent || neighbours != nullptr;
  if (is_unplanned || form == Form::Starting)
    borrow_memory(stage, recorded, neighbours, is_unplanned, storage);
  source = recorded.in_place != 0 ? MPI_IN_PLACE : out;
  target = recorded.in_place != 0 ? MPI_IN_PLACE : in;
}

void CollectiveArguments::choose_element(const op::Collective& recorded) {
  for (const auto& [size, name] :
       {std::pair{2, MPI_SHORT}, std::pair{4, MPI_INT}, std::pair{8, MPI_DOUBLE}}) {
    if (recorded.element_size % size == 0) {
      unit_ = size;
      element = name;
    }
  }
  elements = as_int(recorded.receive_block / unit_);
}

void CollectiveArguments::lay_out(const op::Collective& recorded, std::span<const std::int64_t> sizes,
                                  const Neighbours* neighbours, LiveRequest& storage) {
  const bool has_both = has_two_arrays(recorded.kind) && recorded.in_place == 0;
  std::size_t in_start = has_both ? sizes.size() / 2 : 0;
  if (neighbours != nullptr) {
    in_start = has_both ? neighbours->out.size() : 0;
    if ((has_both || recorded.kind == Kind::Allgatherv) && sizes.size() != in_start + neighbours->in.size())
      throw Error{"a neighbourhood collective does not fit the topology of its communicator"};
  }
  // The wide offsets come first, where they are aligned. No array is empty, since a library may refuse that.
  constexpr std::size_t kIntsPerWideOffset = sizeof(MPI_Aint) / sizeof(int);
  const std::size_t length = sizes.size() + 1;
  storage.counts.resize((kIntsPerWideOffset + 2) * length);
  int* const wide_offsets = storage.counts.data();
  int* const counts = wide_offsets + kIntsPerWideOffset * length;
  int* const offsets = counts + length;
  const auto fill = [&](std::size_t first, std::size_t end) {
    MPI_Aint bytes = 0;
    for (std::size_t i = first; i < end; ++i) {
      counts[i] = as_int(sizes[i] / unit_);
      offsets[i] = as_int(bytes / unit_);
      std::memcpy(wide_offsets + kIntsPerWideOffset * i, &bytes, sizeof bytes);
      bytes += sizes[i];
    }
    return Arrays{counts + first, offsets + first, reinterpret_cast<const MPI_Aint*>(wide_offsets) + first,
                  bytes};
  };
  ins = fill(in_start, sizes.size());
  outs = has_both ? fill(0, in_start) : ins;
  if (recorded.kind == Kind::Alltoallw) storage.types.assign(length, MPI_BYTE);
  types = storage.types.data();
}

void CollectiveArguments::borrow_memory(Stage& stage, const op::Collective& recorded,
                                        const Neighbours* neighbours, bool for_both_sides,
                                        LiveRequest& storage) {
  constexpr std::int64_t kCacheLine = 64;
  const std::int64_t in_bytes = std::max(ins.bytes, room_to_receive(recorded, neighbours));
  const std::int64_t out_start = wrapping_mul(in_bytes / kCacheLine + 1, kCacheLine);
  const std::int64_t out_bytes = std::max(outs.bytes, room_to_send(recorded, neighbours));
  storage.memory = stage.buffers.lend(for_both_sides ? wrapping_add(out_start, out_bytes) : in_bytes);
  in = storage.memory.memory;
  if (for_both_sides) out = static_cast<char*>(in) + out_start;
}

}  // namespace tracefold::replay
