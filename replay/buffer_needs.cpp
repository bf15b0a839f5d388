#include "replay/buffer_needs.hpp"

#include <algorithm>
#include <climits>

namespace tracefold {
namespace {

constexpr std::int64_t kBeyondAnyMemory = std::int64_t{1} << 48U;
constexpr std::int64_t kAll = kBeyondAnyMemory;
constexpr std::int64_t kUnknownSize = 1;
/// Requests that another thread completes are never seen to end.
constexpr std::size_t kMostFollowed = 1 << 15;

std::int64_t checked(std::int64_t size) {
  if (size < 0 || size > kBeyondAnyMemory) throw Error{"a message size is out of range"};
  return size;
}

void raise(std::int64_t& largest, std::int64_t size) { largest = std::max(largest, checked(size)); }

std::uint64_t key_of(std::int64_t id) { return static_cast<std::uint64_t>(id); }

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

/// What a non-blocking collective borrows to receive in.
BufferShape result_of(const op::Collective& call, const RecordedCall& recorded) {
  using Kind = op::CollectiveKind;
  const bool lists_both =
      (call.kind == Kind::Alltoallv || call.kind == Kind::Alltoallw) && call.in_place == 0;
  std::int64_t size = 0;
  for (std::size_t i = lists_both ? recorded.arguments.size() / 2 : 0; i < recorded.arguments.size(); ++i)
    size = checked(wrapping_add(size, recorded.arguments[i]));
  const bool from_each = call.kind == Kind::Gather || call.kind == Kind::Allgather ||
                         call.kind == Kind::Alltoall || call.kind == Kind::ReduceScatterBlock;
  raise(size, wrapping_add(call.receive_block, from_each ? call.received : 0));
  return {.bytes = size};
}

bool is_buffered(std::string_view name) {
  return name.starts_with("MPI_Bsend") || name.starts_with("MPI_Ibsend");
}

}  // namespace

BufferShape BufferShape::in(const RecordedCall& call, bool receives, std::int64_t bytes) {
  constexpr std::int64_t kWidestGap = 8192;
  checked(bytes);
  for (const RecordedCall::Operation& operation : call.operations) {
    if (operation.kind != EventKind::Layout) continue;
    const auto layout = operation.as<op::Layout>();
    if ((layout.receives != 0) != receives) continue;
    const std::int64_t block = checked(layout.block);
    const std::int64_t gap = std::min(checked(layout.stride) - block, kWidestGap);
    if (block > 0 && gap > 0 && bytes / block > 1 && std::max(block, bytes / block) <= INT_MAX)
      return {receives, bytes, block, block + gap};
  }
  return {receives, bytes};
}

void BufferNeeds::note(const RecordedCall& call, const Definitions& definitions, std::int64_t rank) {
  const std::string_view name = definitions.regions[call.region].name;
  for (std::size_t i = 0; i < call.operations.size(); ++i) {
    const RecordedCall::Operation& operation = call.operations[i];
    switch (operation.kind) {
      case EventKind::Send: note_send(operation.as<op::Send>(), call, name, op::kNoRequest); break;
      case EventKind::SendStart:
        note_send(operation.as<op::Send>(), call, name, operation.as<op::SendStart>().request);
        break;
      case EventKind::Receive: note_receive(operation.as<op::Receive>(), call, name); break;
      case EventKind::ReceiveStart: {
        const auto posted = operation.as<op::ReceiveStart>();
        start(posted.request, {BufferShape::in(call, true, posted.capacity), true});
        break;
      }
      case EventKind::Collective:
        buffered_burst_ = 0;
        note_collective(operation.as<op::Collective>(), call, definitions, rank, *this);
        break;
      case EventKind::CollectiveStart: {
        const auto [started, request] = operation.as<op::CollectiveStart>();
        note_collective(started, call, definitions, rank, *this);
        start(request, {result_of(started, call), true});
        break;
      }
      case EventKind::ReceiveDone:
        buffered_burst_ = 0;
        finish(operation.as<op::ReceiveDone>().request, operation.as<op::ReceiveDone>().bytes);
        break;
      case EventKind::CollectiveDone: finish(operation.as<op::CollectiveDone>().request, kAll); break;
      case EventKind::SendDone: finish(operation.as<op::SendDone>().request, kAll); break;
      case EventKind::Cancelled: finish(operation.as<op::Cancelled>().request, 0); break;
      case EventKind::RequestFree:
        abandons_requests = true;
        finish(operation.as<op::RequestFree>().request, kUnknownSize);
        break;
      case EventKind::Persist: note_persistent(operation.as<op::Persist>(), call, name); break;
      case EventKind::Restart:
        if (++i < call.operations.size())
          note_restart(operation.as<op::Restart>().handle, call.operations[i]);
        break;
      case EventKind::Release: {
        const std::uint64_t key = key_of(operation.as<op::Release>().handle);
        if (const Persistent* made = persistent_.find(key); made != nullptr && made->use.is_loan)
          close(made->use.shape, 0);
        persistent_.erase(key);
        break;
      }
      default: break;
    }
  }
}

void BufferNeeds::note_send(const op::Send& message, const RecordedCall& call, std::string_view name,
                            std::int64_t request) {
  const BufferShape shape = BufferShape::in(call, false, message.bytes);
  if (message.peer == op::kNullPeer) return;
  if (is_buffered(name)) note_buffered(message.bytes);
  if (request != op::kNoRequest) {
    start(request, {shape, true});
  } else if (shape.has_gaps()) {
    open(shape);
    close(shape, kAll);
  } else {
    raise(largest_send, message.bytes);
  }
}

void BufferNeeds::note_receive(const op::Receive& message, const RecordedCall& call, std::string_view name) {
  const BufferShape shape = BufferShape::in(call, true, message.capacity);
  const bool also_sends = name.starts_with("MPI_Sendrecv_replace");
  if (message.peer == op::kNullPeer && !also_sends) return;
  buffered_burst_ = 0;
  const std::int64_t moved = also_sends ? message.capacity : message.bytes;
  if (shape.has_gaps()) {
    open(shape);
    close(shape, moved);
    note_moved(shape, message.bytes);
  } else {
    raise(largest_receive, moved);
    raise(largest_capacity, message.capacity);
  }
}

void BufferNeeds::note_persistent(const op::Persist& made, const RecordedCall& call, std::string_view name) {
  const BufferShape shape =
      BufferShape::in(call, name.find("ecv_init") != std::string_view::npos, made.bytes);
  if (made.peer == op::kNullPeer) return;
  if (!shape.receives) raise(largest_send, made.bytes);
  const Persistent entry{{shape, shape.receives || shape.has_gaps()}, is_buffered(name)};
  persistent_.find_or_add(key_of(made.handle), [&entry] { return entry; }) = entry;
  if (!entry.use.is_loan) return;
  open(shape);
  Loans& alike = loans[shape.size_class()];
  alike.most_open = std::max(alike.most_open, alike.open);
}

void BufferNeeds::note_restart(std::int64_t handle, const RecordedCall::Operation& started) {
  const Persistent* made = persistent_.find(key_of(handle));
  if (made == nullptr) return;
  if (made->is_buffered) note_buffered(made->use.shape.bytes);
  // A receive's fields are in the same places.
  if (made->use.is_loan) start(started.as<op::SendStart>().request, {made->use.shape, false});
}

void BufferNeeds::note_buffered(std::int64_t bytes) {
  constexpr std::int64_t kOverhead = 512;  // More than either library's MPI_BSEND_OVERHEAD with padding.
  ++buffered_messages;
  buffered_in_all = std::min(buffered_in_all + bytes + kOverhead, kBeyondAnyMemory);
  buffered_burst_ = std::min(buffered_burst_ + bytes + kOverhead, kBeyondAnyMemory);
  raise(largest_buffered_burst, buffered_burst_);
}

void BufferNeeds::start(std::int64_t request, const Use& use) {
  if (request == op::kNoRequest) return;
  if (requests_.size() >= kMostFollowed) return note_moved(use.shape, kUnknownSize);
  requests_.find_or_add(key_of(request), [&use] { return use; });
  if (use.is_loan) open(use.shape);
}

void BufferNeeds::finish(std::int64_t request, std::int64_t moved) {
  const Use* use = requests_.find(key_of(request));
  if (use == nullptr) return;
  use->is_loan ? close(use->shape, moved) : note_moved(use->shape, moved);
  requests_.erase(key_of(request));
}

void BufferNeeds::note_moved(const BufferShape& shape, std::int64_t moved) {
  Loans& alike = loans[shape.size_class()];
  alike.reach = std::max(alike.reach, shape.reach_of(std::min(checked(moved), shape.bytes)));
  alike.sizes |= moved;
}

void BufferNeeds::open(const BufferShape& shape) {
  Loans& alike = loans[shape.size_class()];
  const bool keeps_layout =
      alike.most_open == 0 || (alike.block == shape.block && alike.stride == shape.stride);
  alike.block = keeps_layout ? shape.block : 0;
  alike.stride = keeps_layout ? shape.stride : 0;
  ++alike.open;
  alike.most_open = std::max<std::int64_t>(alike.most_open, 1);
  alike.largest_bytes = std::max(alike.largest_bytes, shape.bytes);
  alike.largest_extent = std::max(alike.largest_extent, shape.extent());
  if (!shape.receives) alike.reach = alike.largest_extent;
}

/// The peak is taken here, so that loans whose end is never seen do not make one.
void BufferNeeds::close(const BufferShape& shape, std::int64_t moved) {
  Loans& alike = loans[shape.size_class()];
  alike.most_open = std::max(alike.most_open, alike.open--);
  note_moved(shape, moved);
}

}  // namespace tracefold
