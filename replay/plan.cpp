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
  CallReader reader{file, plan.location};
  for (RecordedCall call; reader.next(call);) {
    ++plan.calls[call.region];
    plan.buffers.note(call, definitions, rank);
    plan.storage.note(call, definitions, rank);
    for (const RecordedCall::Operation& operation : call.operations) {
      note_message(operation, definitions, rank, plan);
      if (operation.kind == EventKind::Cancelled) plan.has_cancellations = true;
    }
  }
  return plan;
}

}  // namespace tracefold
