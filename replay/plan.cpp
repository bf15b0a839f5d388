#include "replay/plan.hpp"

#include <algorithm>
#include <numeric>

#include "replay/call_reader.hpp"

namespace tracefold {
namespace {

bool communicates(const tfold::Reader& file, std::uint32_t location) {
  return std::ranges::any_of(file.parts_of(location), [&](std::uint32_t part) {
    const Walker walker{*file.part(part), location};
    return std::ranges::any_of(walker.exits(), is_operation, &Walker::Exit::kind);
  });
}

std::uint32_t thread_that_started_mpi(const tfold::Reader& file, std::uint32_t rank) {
  const std::vector<Location>& locations = file.definitions().locations;
  std::optional<std::uint32_t> found;
  for (std::uint32_t index = 0; index < locations.size(); ++index) {
    if (locations[index].rank != rank) continue;
    if (locations[index].mpi_span > 0) {
      found = index;
    } else if (communicates(file, index)) {
      throw Error{"rank " + std::to_string(rank) +
                  " communicated from several threads, which this version cannot replay"};
    }
  }
  if (!found)
    throw Error{"rank " + std::to_string(rank) + " has no thread that called both MPI_Init and MPI_Finalize"};
  return *found;
}

void raise(std::int64_t& largest, std::int64_t size) {
  constexpr std::int64_t kBeyondAnyMemory = std::int64_t{1} << 48U;
  if (size < 0 || size > kBeyondAnyMemory) throw Error{"a message size is out of range"};
  largest = std::max(largest, size);
}

void note_collective(const op::Collective& call, const RecordedCall& recorded, const tfold::Reader& file,
                     std::int64_t rank, Plan& plan) {
  using Kind = op::CollectiveKind;
  const Communicator& comm = file.definitions().communicators.at(static_cast<std::size_t>(call.comm));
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
  for (std::int64_t* largest : {&plan.largest_send, &plan.largest_receive, &plan.largest_capacity})
    raise(*largest, size);
}

/// All kinds of message start with communicator, peer and tag.
void note_message(const RecordedCall::Operation& operation, const Definitions& definitions, std::int64_t rank,
                  Plan& plan) {
  const bool sends = operation.kind == EventKind::Send || operation.kind == EventKind::SendStart;
  const auto message = operation.as<op::Send>();
  if ((!sends && operation.kind != EventKind::Receive && operation.kind != EventKind::ReceiveDone) ||
      message.peer < 0)
    return;
  const std::int64_t own =
      membership_in(definitions.communicators.at(static_cast<std::size_t>(message.comm)), rank).rank;
  std::uint64_t digest = 1;
  for (const std::int64_t part :
       {message.comm, message.tag, sends ? own : message.peer, sends ? message.peer : own})
    digest = mix_hash(digest, zigzag(part));
  plan.message_balance += sends ? digest : 0 - digest;
}

}  // namespace

Plan plan_replay(const tfold::Reader& file, int rank, int ranks) {
  const Definitions& definitions = file.definitions();
  if (definitions.origin)
    throw Error{
        "it was imported from OTF2, which lacks arguments that a replay needs, so it cannot be replayed"};
  if (definitions.communicators.empty())
    throw Error{"the recorded program did not use MPI, so there is nothing to replay"};
  if (const std::string needed = std::to_string(definitions.processes.size());
      needed != std::to_string(ranks)) {
    throw Error{"it was recorded on " + needed + " ranks, not " + std::to_string(ranks) +
                "; start the replay with mpirun -n " + needed};
  }
  Plan plan;
  plan.location = thread_that_started_mpi(file, static_cast<std::uint32_t>(rank));
  plan.may_lack_messages = definitions.run.lacks_messages;
  plan.calls.resize(definitions.regions.size());
  const bool buffers_sends = std::ranges::any_of(definitions.regions, [](const Region& region) {
    return region.name.starts_with("MPI_Bsend") || region.name.starts_with("MPI_Ibsend");
  });

  CallReader reader{file, plan.location};
  RecordedCall call;
  Nanoseconds compute = 0;
  while (reader.next(call)) {
    compute += call.compute_before;
    ++plan.calls[call.region];
    for (const RecordedCall::Operation& operation : call.operations) {
      note_message(operation, definitions, rank, plan);
      switch (operation.kind) {
        case EventKind::Send:
        case EventKind::SendStart:
        case EventKind::Persist:
          if (operation.as<op::Send>().peer == op::kNullPeer) break;
          raise(plan.largest_send, operation.as<op::Send>().bytes);
          plan.buffered_bytes =
              wrapping_add(plan.buffered_bytes, buffers_sends ? operation.as<op::Send>().bytes : 0);
          plan.buffered_messages += buffers_sends ? 1 : 0;
          break;
        case EventKind::Receive:
          raise(plan.largest_receive, operation.as<op::Receive>().bytes);
          raise(plan.largest_capacity, operation.as<op::Receive>().capacity);
          break;
        case EventKind::Collective:
        case EventKind::CollectiveStart:
          note_collective(operation.as<op::Collective>(), call, file, rank, plan);
          break;
        case EventKind::Cancelled: plan.has_cancellations = true; break;
        default: break;
      }
    }
  }
  compute += call.compute_before;
  const Location& recorded = definitions.locations[plan.location];
  if (compute > 0 && !file.has_timestamps())
    plan.compute_factor = static_cast<double>(recorded.mpi_span - recorded.mpi_time - recorded.paused) /
                          static_cast<double>(compute);
  return plan;
}

}  // namespace tracefold
