#include "replay/plan.hpp"

#include <algorithm>

#include "replay/call_reader.hpp"
#include "replay/roles.hpp"

namespace tracefold {
namespace {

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

void check_replayable(const Definitions& definitions, int ranks) {
  check_repeatable(definitions, "replay");
  if (const std::string needed = std::to_string(definitions.processes.size());
      needed != std::to_string(ranks)) {
    throw Error{"it was recorded on " + needed + " ranks, not " + std::to_string(ranks) +
                "; start the replay with mpirun -n " + needed};
  }
}

Plan plan_replay(const tfold::Reader& file, int rank, bool has_threads, const replay::Options& options) {
  const Definitions& definitions = file.definitions();
  Plan plan;
  for (const Location& location : definitions.locations) limits::check_one_by_one(location.events);
  for (const std::uint32_t location : communicating_threads(file, static_cast<std::uint32_t>(rank), "replay"))
    plan.threads.emplace_back().location = location;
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
