#include "replay/buffer_needs.hpp"

#include <algorithm>

namespace tracefold {
namespace {

void raise(std::int64_t& largest, std::int64_t size) {
  constexpr std::int64_t kBeyondAnyMemory = std::int64_t{1} << 48U;
  if (size < 0 || size > kBeyondAnyMemory) throw Error{"a message size is out of range"};
  largest = std::max(largest, size);
}

void note_collective(const op::Collective& call, const RecordedCall& recorded, const Definitions& definitions,
                     std::int64_t rank, BufferNeeds& needs) {
  using Kind = op::CollectiveKind;
  const Communicator& comm = definitions.communicators.at(static_cast<std::size_t>(call.comm));
  const bool one_block = call.kind == Kind::Bcast || call.kind == Kind::Reduce ||
                         call.kind == Kind::Allreduce || call.kind == Kind::Scan || call.kind == Kind::Exscan;
  const std::int64_t ranks =
      std::max(membership_in(comm, rank).peers,
               call.kind == Kind::ReduceScatterBlock ? comm.members.size() + comm.other_members.size() : 1);
  std::int64_t block = 0;
  raise(block, call.send_block);
  raise(block, call.receive_block);
  std::int64_t listed = 0;
  for (const std::int64_t size : recorded.arguments) raise(listed, wrapping_add(listed, size));
  const bool spans_ranks =
      !one_block && recorded.arguments.empty() &&
      (call.root == op::kAnyPeer || call.sent > block || call.received > block || call.in_place != 0);
  const std::int64_t size = std::max(listed, wrapping_mul(block, spans_ranks ? ranks : 1));
  for (std::int64_t* largest : {&needs.largest_send, &needs.largest_receive, &needs.largest_capacity})
    raise(*largest, size);
}

bool is_buffered(std::string_view name) {
  return name.starts_with("MPI_Bsend") || name.starts_with("MPI_Ibsend");
}

}  // namespace

void BufferNeeds::note(const RecordedCall& call, const Definitions& definitions, std::int64_t rank) {
  for (const RecordedCall::Operation& operation : call.operations) {
    switch (operation.kind) {
      case EventKind::Send:
      case EventKind::SendStart:
      case EventKind::Persist:
        if (operation.as<op::Send>().peer == op::kNullPeer) break;
        raise(largest_send, operation.as<op::Send>().bytes);
        makes_buffered_sends = makes_buffered_sends || is_buffered(definitions.regions[call.region].name);
        if (!makes_buffered_sends) break;
        buffered_bytes = wrapping_add(buffered_bytes, operation.as<op::Send>().bytes);
        ++buffered_messages;
        break;
      case EventKind::Receive:
        raise(largest_receive, operation.as<op::Receive>().bytes);
        raise(largest_capacity, operation.as<op::Receive>().capacity);
        break;
      case EventKind::Collective:
      case EventKind::CollectiveStart:
        note_collective(operation.as<op::Collective>(), call, definitions, rank, *this);
        break;
      default: break;
    }
  }
}

}  // namespace tracefold
