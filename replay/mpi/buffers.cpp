#include "replay/mpi/buffers.hpp"

#include "replay/pacer.hpp"

namespace tracefold::replay {
namespace {

/// Roughly: the naive count of sent bytes has a block again for each rank that gets it.
std::int64_t contribution_to(const op::Collective& call) {
  using Kind = op::CollectiveKind;
  switch (call.kind) {
    case Kind::Scatter:
    case Kind::Scatterv:
    case Kind::Alltoall:
    case Kind::Alltoallv:
    case Kind::Alltoallw:
    case Kind::ReduceScatter:
    case Kind::ReduceScatterBlock: return call.sent;
    default: return std::min(call.sent, std::max(call.send_block, call.receive_block));
  }
}

std::int64_t result_of(const op::Collective& call) {
  using Kind = op::CollectiveKind;
  const bool is_reduced = call.kind >= Kind::Allreduce && call.receive_block > 0;
  return is_reduced ? std::min(call.received, call.receive_block) : call.received;
}

bool sends_from_result(const op::Collective& call) {
  return call.kind == op::CollectiveKind::Bcast ||
         (call.in_place != 0 && call.kind != op::CollectiveKind::Scatter &&
          call.kind != op::CollectiveKind::Scatterv);
}

bool sends_much(const RecordedCall::Operation& operation) {
  if (operation.kind == EventKind::Send || operation.kind == EventKind::SendStart)
    return operation.as<op::Send>().bytes >= Toucher::kSmallest;
  return (operation.kind == EventKind::Collective || operation.kind == EventKind::CollectiveStart) &&
         contribution_to(operation.as<op::Collective>()) >= Toucher::kSmallest;
}

}  // namespace

Buffers::Buffers(const BufferNeeds& needs)
    : outgoing_{std::make_unique<MessageMemory>(needs.largest_send, needs.largest_send)},
      incoming_{std::make_unique<MessageMemory>(needs.largest_capacity, needs.largest_receive)},
      pool_{std::make_unique<LoanPool>(needs)},
      longest_reach_{std::max<std::int64_t>(2 * needs.largest_receive, 1 << 20)},
      abandons_requests_{needs.abandons_requests} {}

MessageMemory& Buffers::borrow(const BufferShape& shape) {
  MessageMemory& memory = pool_->lend(shape);
  memory.latest = fitted(shape, memory.room);
  return memory;
}

Buffers::Loan Buffers::lend(std::int64_t bytes) {
  if (bytes < 0 || bytes >= std::int64_t{1} << 60U) throw Error{"a message size is out of range"};
  MessageMemory& memory = borrow({.bytes = bytes});
  memory.make_ready(std::min(bytes, longest_reach_));
  return {memory.data(), &memory};
}

Buffers::Message Buffers::place(const BufferShape& shape, Hold hold) {
  if (hold == Hold::Never || (hold == Hold::ForCall && !shape.has_gaps())) {
    const Payload payload = types_.payload(shape);
    return {shape.receives ? incoming() : outgoing(), payload.count, payload.type, {}};
  }
  MessageMemory& memory = borrow(shape);
  const Payload payload = types_.payload(memory.latest, shape.receives ? pool_->unit_of(memory) : 8);
  Loan loan{memory.data(), &memory};
  // Sends that are freed instead of completed would use up all memory. They only read, so they can share.
  if (abandons_requests_ && hold == Hold::ForRequest && !shape.receives) take_back(std::exchange(loan, {}));
  return {memory.data(), payload.count, payload.type, loan};
}

void Buffers::take_back(MessageMemory& memory) {
  if (memory.home != pool_.get()) return memory.home->send_back(memory);
  pool_->take_back(memory);
  toucher_.note_used(memory, memory.latest.receives ? arriving_ : memory.latest.bytes);
}

void Buffers::prepare(const RecordedCall& call, std::int64_t spare_time) {
  constexpr std::int64_t kMargin = 300;  // For the handler, which has yet to prepare its arguments.
  if (spare_time > 2 * kMargin && (toucher_.has_work() || std::ranges::any_of(call.operations, sends_much))) {
    const std::int64_t deadline = Pacer::now() + spare_time - kMargin;
    write_ahead(call, deadline);
    // In a burst, only the first call has time before it. So all that was sent since then is rewritten.
    toucher_.catch_up(deadline);
  }
  note_use_of_shared_memory(call);
}

void Buffers::write_ahead(const RecordedCall& call, std::int64_t deadline) {
  const auto write = [deadline](MessageMemory& memory, BufferShape shape) {
    shape.bytes = std::min(shape.bytes, memory.room);
    if (shape.bytes >= Toucher::kSmallest) Toucher::write(memory, fitted(shape, memory.room), deadline);
  };
  bool restarts = false;
  for (const RecordedCall::Operation& operation : call.operations) {
    if (operation.kind == EventKind::Restart) {
      restarts = true;
    } else if (operation.kind == EventKind::Collective || operation.kind == EventKind::CollectiveStart) {
      const auto collective = operation.as<op::Collective>();
      if (operation.kind == EventKind::Collective || !sends_from_result(collective))
        write(sends_from_result(collective) ? *incoming_ : *outgoing_, {false, contribution_to(collective)});
    } else if (operation.kind == EventKind::Send || operation.kind == EventKind::SendStart) {
      const auto message = operation.as<op::Send>();
      if (message.peer == op::kNullPeer) continue;
      const BufferShape shape =
          restarts ? BufferShape{false, message.bytes} : BufferShape::in(call, false, message.bytes);
      const bool is_shared = restarts || (operation.kind == EventKind::Send && !shape.has_gaps());
      write(is_shared ? *outgoing_ : pool_->next_for(shape), shape);
    }
  }
}

/// Loans tell of their use when they come back.
void Buffers::note_use_of_shared_memory(const RecordedCall& call) {
  std::int64_t sent = 0;
  std::int64_t received = 0;
  bool restarts = false;
  bool has_gaps = false;
  arriving_ = 0;
  for (const RecordedCall::Operation& operation : call.operations) {
    // All kinds of message start with the fields of a Send.
    const auto message = operation.as<op::Send>();
    const std::int64_t bytes = message.peer == op::kNullPeer ? 0 : message.bytes;
    switch (operation.kind) {
      case EventKind::Layout: has_gaps = true; continue;
      case EventKind::Restart: restarts = true; break;
      case EventKind::Send: sent = has_gaps ? 0 : bytes; break;
      case EventKind::Receive: received = has_gaps ? 0 : bytes; [[fallthrough]];
      case EventKind::ReceiveDone: arriving_ = std::max(arriving_, bytes); break;
      case EventKind::SendStart: started_ = std::max(started_, restarts ? bytes : 0); break;
      case EventKind::CollectiveStart:
        started_ = std::max(started_, contribution_to(operation.as<op::Collective>()));
        break;
      case EventKind::CollectiveDone:
        arriving_ = std::max(arriving_, operation.as<op::CollectiveDone>().received);
        [[fallthrough]];
      case EventKind::SendDone: sent = std::max(sent, std::exchange(started_, 0)); break;
      case EventKind::Collective:
        sent = sends_from_result(operation.as<op::Collective>())
                   ? 0
                   : contribution_to(operation.as<op::Collective>());
        received = result_of(operation.as<op::Collective>());
        break;
      default: break;
    }
    has_gaps = false;
  }
  const auto note = [this](MessageMemory& memory, bool receives, std::int64_t bytes) {
    if (bytes < Toucher::kSmallest) return;
    const std::int64_t untouched = memory.awaits_touch ? memory.latest.bytes : 0;
    memory.latest = {receives, std::min(std::max(bytes, untouched), memory.room)};
    toucher_.note_used(memory, memory.latest.bytes);
  };
  note(*outgoing_, false, sent);
  note(*incoming_, true, received);
}

}  // namespace tracefold::replay
