#include "replay/plan.hpp"

#include <algorithm>
#include <numeric>

#include "model/markers.hpp"
#include "replay/call_reader.hpp"
#include "replay/roles.hpp"

namespace tracefold {
namespace {

std::vector<Plan::Thread> threads_to_replay(const tfold::Reader& file, std::uint32_t rank) {
  const std::vector<Location>& locations = file.definitions().locations;
  std::vector<Plan::Thread> threads;
  for (const Location& location : locations) limits::check_one_by_one(location.events);
  for (std::uint32_t index = 0; index < locations.size(); ++index) {
    if (locations[index].rank != rank) continue;
    if (locations[index].mpi_span > 0) {
      threads.emplace(threads.begin())->location = index;
    } else if (communicates(file, index)) {
      threads.emplace_back().location = index;
    }
  }
  if (threads.empty() || locations[threads.front().location].mpi_span == 0)
    throw Error{"rank " + std::to_string(rank) + " has no thread that called both MPI_Init and MPI_Finalize"};
  return threads;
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
  plan.largest_tag = std::max(plan.largest_tag, message.tag);
  std::uint64_t digest = 1;
  for (const std::int64_t part :
       {message.comm, message.tag, sends ? own : message.peer, sends ? message.peer : own})
    digest = mix_hash(digest, zigzag(part));
  plan.message_balance += sends ? digest : 0 - digest;
}

void read_thread(const tfold::Reader& file, int rank, std::size_t index, Plan& plan) {
  const Definitions& definitions = file.definitions();
  Plan::Thread& thread = plan.threads[index];
  CallReader reader{file, thread.location};
  for (RecordedCall call; reader.next(call);) {
    plan.calls[call.region] += call.repeats;
    thread.buffers.note(call, definitions, rank);
    plan.storage.note(call, definitions, rank);
    if (plan.sharing && !call.operations.empty()) {
      thread.operating_regions.insert(call.region);
      plan.sharing->note(index, call);
    }
    for (const RecordedCall::Operation& operation : call.operations) {
      note_message(operation, definitions, rank, plan);
      plan.outcomes.note(thread.location, operation);
      if (operation.kind == EventKind::Cancelled) plan.has_cancellations = true;
    }
  }
}

}  // namespace

bool communicates(const tfold::Reader& file, std::uint32_t location) {
  return std::ranges::any_of(file.parts_of(location), [&](std::uint32_t part) {
    const Walker walker{*file.part(part), location};
    return std::ranges::any_of(walker.exits(), is_mpi_operation, &Walker::Exit::kind);
  });
}

bool has_several_threads(const tfold::Reader& file) {
  const std::vector<Location>& locations = file.definitions().locations;
  for (std::uint32_t index = 0; index < locations.size(); ++index) {
    if (locations[index].mpi_span == 0 && communicates(file, index)) return true;
  }
  return false;
}

void check_replayable(const Definitions& definitions, int ranks) {
  if (definitions.origin)
    throw Error{
        "it was imported from OTF2, which lacks arguments that a replay needs, so it cannot be replayed"};
  if (definitions.communicators.empty())
    throw Error{"the recorded program did not use MPI, so there is nothing to replay"};
  if (definitions.run.warns_that(kOffWarning))
    throw Error{std::string{kOffWarning} + ", so it cannot be replayed"};
  if (const std::string needed = std::to_string(definitions.processes.size());
      needed != std::to_string(ranks)) {
    throw Error{"it was recorded on " + needed + " ranks, not " + std::to_string(ranks) +
                "; start the replay with mpirun -n " + needed};
  }
}

Plan plan_replay(const tfold::Reader& file, int rank, bool has_threads, const replay::Options& options) {
  const Definitions& definitions = file.definitions();
  Plan plan;
  plan.threads = threads_to_replay(file, static_cast<std::uint32_t>(rank));
  plan.may_lack_messages = definitions.run.lacks_messages;
  plan.calls.resize(definitions.regions.size());
  if (has_threads) plan.sharing.emplace();
  for (std::size_t index = 0; index < plan.threads.size(); ++index) read_thread(file, rank, index, plan);
  if (plan.sharing && plan.sharing->thread_by_number.size() != plan.threads.size())
    throw Error{"rank " + std::to_string(rank) +
                " communicated from several threads, but their order is not recorded"};
  for (Plan::Thread& thread : plan.threads) thread.survey = survey(file, thread.location, options);
  if (rank == 0 && !has_threads) plan.needs_buffering = sends_that_need_buffering(file);
  return plan;
}

bool plan_wider_receives(const tfold::Reader& file, int rank, Plan& plan) {
  if (!plan.sharing || plan.sharing->most_room() < 0) return false;
  const Definitions& definitions = file.definitions();
  for (Plan::Thread& thread : plan.threads) {
    thread.buffers = {};
    CallReader reader{file, thread.location};
    for (RecordedCall call; reader.next(call);) {
      plan.sharing->widen_receives(call, definitions.regions[call.region].name);
      thread.buffers.note(call, definitions, rank);
    }
  }
  return true;
}

}  // namespace tracefold
