#include "replay/mpi/prompter.hpp"

#include <algorithm>

#include "replay/mpi/handlers.hpp"
#include "replay/roles.hpp"

namespace tracefold::replay {
namespace {

using namespace std::chrono_literals;
/// For a call that overlapped with this one, and so may be waiting for it.
constexpr auto kPatience = 50ms;
constexpr auto kPatienceToFree = 250ms;

bool has_kind(const RecordedCall& call, std::initializer_list<EventKind> kinds) {
  return std::ranges::find_first_of(call.operations, kinds, {}, &RecordedCall::Operation::kind) !=
         call.operations.end();
}

bool receives(const RecordedCall& call) {
  return has_kind(call,
                  {EventKind::Receive, EventKind::ReceiveStart, EventKind::ReceiveDone, EventKind::Probe});
}

// All kinds of message start with communicator, peer and tag.
Envelope envelope_of(const RecordedCall::Operation& message) {
  return {message.fields[0], message.fields[1], message.fields[2]};
}

void address_to_nobody(RecordedCall::Operation& message) {
  message.fields[1] = op::kNullPeer;
  message.fields[2] = 0;
}

bool take_one(std::multiset<Envelope>& envelopes, const Envelope& envelope) {
  return !envelopes.extract(envelope).empty();
}

}  // namespace

Prompter::Prompter(Stage& stage, std::size_t thread)
    : stage_{stage}, backstage_{stage.backstage_}, thread_{thread} {
  const Plan::Thread& planned = stage.plan.threads[thread];
  const std::vector<Handler> handlers = handlers_by_region(stage.definitions, stage.options);
  if (std::ranges::any_of(planned.operating_regions, [&](RegionId region) { return !handlers[region]; }))
    all_calls_.emplace(backstage_.file, planned.location);
}

void Prompter::run(const Handler& handler, const RecordedCall& recorded) {
  if (!backstage_.order) return run_without_waiting_for_sends(handler, recorded);
  Order::Lock lock{backstage_.mutex};
  stage_.released_in_calls_ = &lock;
  if (recorded.operations.empty()) {
    handler(stage_, recorded);
  } else {
    pass_skipped_calls(&recorded, lock);
    call_ = recorded;
    std::erase_if(call_.operations,
                  [](const Operation& operation) { return operation.kind == EventKind::Turn; });
    perform(handler, await_turn(recorded, lock), lock);
    backstage_.order->pass(thread_, recorded);
    free_unused_communicators();
  }
  stage_.released_in_calls_ = nullptr;
}

void Prompter::finish() {
  if (!backstage_.order) return;
  Order::Lock lock{backstage_.mutex};
  pass_skipped_calls(nullptr, lock);
  all_calls_.reset();
  backstage_.order->finish(thread_);
}

void Prompter::run_without_waiting_for_sends(const Handler& handler, const RecordedCall& recorded) {
  const auto is_unbuffered = [this](const Operation& operation) {
    const auto message = operation.as<op::Send>();
    return (operation.kind == EventKind::Send || operation.kind == EventKind::SendStart) &&
           message.peer >= 0 &&
           backstage_.unbuffered.include(message.bytes,
                                         world_rank_of_peer(stage_.definitions, message.comm, message.peer,
                                                            stage_.world_rank) == stage_.world_rank);
  };
  if (std::ranges::none_of(recorded.operations, is_unbuffered) ||
      !is_standard_send(stage_.definitions.regions[recorded.region].name))
    return handler(stage_, recorded);
  call_ = recorded;
  const std::optional<op::SendStart> start = call_.find<op::SendStart>();
  if (start && stage_.outcome(start->request, false)) return handler(stage_, recorded);  // It is cancelled.
  send_ahead();
  if (start || receives(call_)) handler(stage_, call_);
}

void Prompter::pass_skipped_calls(const RecordedCall* next, Order::Lock& lock) {
  for (RecordedCall skipped; all_calls_ && all_calls_->next(skipped) && !skipped.is_in_finalize;) {
    if (skipped.operations.empty()) continue;
    if (next != nullptr && skipped.region == next->region) return;
    stage_.pulse_.begin(skipped);
    stage_.pulse_.beat();
    backstage_.order->await(thread_, skipped, lock);
    stage_.pulse_.beat();
    backstage_.order->pass(thread_, skipped);
    if (next != nullptr) stage_.pulse_.begin(*next);
  }
}

/// Returns whether the call overlapped with another of its lanes.
bool Prompter::await_turn(const RecordedCall& recorded, Order::Lock& lock) {
  Order& order = *backstage_.order;
  stage_.pulse_.beat();
  const bool overlaps = order.await(thread_, recorded, lock);
  // What this call sends may be what the other waits for, so only receives can insist on their order.
  if (overlaps && !order.await_overlapping(thread_, lock, kPatience) && receives(call_) &&
      !has_kind(call_, {EventKind::SendStart})) {
    stage_.pulse_.beat();
    send_ahead();
    stage_.pulse_.beat();
    order.await_overlapping(thread_, lock, std::nullopt);
  }
  for (const Operation& operation : call_.operations) {
    if (!frees_object(operation.kind)) continue;
    // Only a communicator may be freed while a call on it is under way.
    order.await_last_use(
        operation.fields[0], lock,
        operation.kind == EventKind::CommFree ? Order::Patience{kPatienceToFree} : std::nullopt);
  }
  stage_.pulse_.beat();
  return overlaps;
}

void Prompter::perform(const Handler& handler, bool overlaps, Order::Lock& lock) {
  if (const auto freed = call_.find<op::CommFree>(); freed && backstage_.order->is_in_use(freed->comm)) {
    backstage_.put_off[freed->comm] = {handler, call_};
    return;
  }
  make_room(lock);
  for (Operation& operation : call_.operations) adjust(operation, overlaps);
  const std::optional<op::CommCreate> creation = call_.find<op::CommCreate>();
  if (creation) backstage_.comms_being_made.insert(creation->created);
  if (std::exchange(keeps_lock_, false)) stage_.released_in_calls_ = nullptr;
  handler(stage_, call_);
  stage_.released_in_calls_ = &lock;
  if (creation) backstage_.comms_being_made.erase(creation->created);
  for (; !awaited_.empty(); awaited_.pop_back()) take_one(backstage_.awaited, awaited_.back());
}

/// Also does all that may take time, since none may pass between looking at the other threads' receives and
/// posting this call's.
void Prompter::make_room(Order::Lock& lock) {
  const Sharing& sharing = *stage_.plan.sharing;
  if (sharing.most_room() < 0) return;
  // That call has one size for both directions.
  if (sharing.widen_receives(call_, name()) && name().starts_with("MPI_Sendrecv_replace")) send_ahead();
  if (!receives(call_)) return;
  for (const Operation& operation : call_.operations) {
    const std::int64_t comm = object_used_by(operation.kind, operation.fields.data());
    if (backstage_.comms.contains(comm)) stage_.comm(comm);
  }
  lock.unlock();
  stage_.pacer.begin_call();
  lock.lock();
}

void Prompter::free_unused_communicators() {
  const auto unused = std::ranges::find_if(
      backstage_.put_off, [this](const auto& entry) { return !backstage_.order->is_in_use(entry.first); });
  if (unused == backstage_.put_off.end()) return;
  const auto [handler, call] = std::move(backstage_.put_off.extract(unused).mapped());
  handler(stage_, call);
  free_unused_communicators();
}

void Prompter::adjust(Operation& operation, bool overlaps) {
  const std::int64_t first = operation.fields[0];
  switch (operation.kind) {
    case EventKind::Probe:
    case EventKind::Receive: return adjust_probe_or_receive(operation, overlaps);
    case EventKind::ReceiveStart: return adjust_start(operation);
    case EventKind::ReceiveDone:
      return take_oldest(envelope_of(operation), operation.as<op::ReceiveDone>().request);
    case EventKind::Cancel:
      if (stage_.has_request(first) && stage_.request(first).will_be_cancelled)
        backstage_.cancels_made.insert(first);
      return;
    case EventKind::Cancelled:
      // A cancel does not name its request if this thread was already waiting for it.
      if (backstage_.cancels_made.erase(first) == 0 && stage_.request(first).will_be_cancelled)
        MPI_Cancel(&stage_.request(first).handle);
      return;
    default: return;
  }
}

void Prompter::adjust_probe_or_receive(Operation& operation, bool overlaps) {
  const Envelope envelope = envelope_of(operation);
  const auto [comm, peer, tag] = envelope;
  if (peer < 0 || name().starts_with("MPI_Mrecv")) return;
  const auto is_foreign = [this](const Backstage::Posted& posted) { return posted.thread != thread_; };
  const auto open = backstage_.posted.find(envelope);
  const bool is_contested =
      stage_.plan.sharing->has_rival(thread_, comm, tag) ||
      (open != backstage_.posted.end() && std::ranges::any_of(open->second, is_foreign));
  bool is_settled = true;
  if (name() == "MPI_Probe" || name() == "MPI_Iprobe") {
    // Another thread may have taken the message that it saw.
    is_settled = overlaps || is_contested || backstage_.received_early.contains(envelope);
  } else if (is_contested) {
    receive_oldest(envelope);
  } else {
    is_settled = take_one(backstage_.received_early, envelope);
  }
  if (is_settled) return address_to_nobody(operation);
  backstage_.awaited.insert(awaited_.emplace_back(envelope));
}

/// In place of a blocking receive whose message another thread's request may get: that one gets this request.
void Prompter::receive_oldest(const Envelope& envelope) {
  constexpr std::int64_t kOwnIds = INT64_MAX / 2;
  const auto [comm, peer, tag] = envelope;
  const std::int64_t id = kOwnIds + static_cast<std::int64_t>(thread_);
  const std::int64_t room = stage_.plan.sharing->room_for(comm, tag);
  const Payload payload = stage_.buffers.payload(room);
  LiveRequest request;
  MPI_Irecv(backstage_.scratch(room), payload.count, payload.type,
            take_one(backstage_.received_early, envelope) ? MPI_PROC_NULL : mpi_rank(peer), mpi_tag(tag),
            backstage_.comms[comm].handle, &request.handle);
  stage_.add_request(id, std::move(request));
  backstage_.posted[envelope].push_back({id, thread_});
  take_oldest(envelope, id);
  request = std::exchange(stage_.request(id), {});
  stage_.retire_request(id);
  send_ahead();
  stage_.make(MPI_Wait, &request.handle, MPI_STATUS_IGNORE);
  stage_.buffers.take_back(request.memory);
}

void Prompter::adjust_start(Operation& operation) {
  const auto start = operation.as<op::ReceiveStart>();
  if (start.request == op::kNoRequest || name().starts_with("MPI_Imrecv")) return;
  const auto outcome = stage_.outcome(start.request, start.peer == op::kAnyPeer || start.tag == op::kAnyTag);
  const Envelope envelope =
      outcome ? Envelope{start.comm, outcome->peer, outcome->tag} : envelope_of(operation);
  const auto [comm, peer, tag] = envelope;
  if (peer < 0 || tag < 0) return;
  if (take_one(backstage_.received_early, envelope)) address_to_nobody(operation);
  backstage_.awaited.insert(awaited_.emplace_back(envelope));
  // A persistent request cannot change hands.
  if (stage_.plan.sharing->room_for(comm, tag) < 0 || has_kind(call_, {EventKind::Restart})) return;
  backstage_.posted[envelope].push_back({start.request, thread_});
  keeps_lock_ = true;
}

/// Lets the request overtake those that other threads posted, by passing their handles along.
void Prompter::take_oldest(const Envelope& envelope, std::int64_t request) {
  const auto open = backstage_.posted.find(envelope);
  if (open == backstage_.posted.end()) return;
  std::list<Backstage::Posted>& line = open->second;
  const auto own = std::ranges::find(line, request, &Backstage::Posted::request);
  if (own == line.end()) return;
  auto others =
      std::count_if(line.begin(), own, [&](const auto& posted) { return posted.thread != own->thread; });
  for (auto ahead = own; others > 0; --others) {
    if (stage_.has_request((--ahead)->request))
      std::swap(stage_.request(ahead->request), stage_.request(request));
  }
  line.erase(own);
  if (line.empty()) backstage_.posted.erase(open);
}

/// Starts the call's send, if it has one, and never waits for it.
void Prompter::send_ahead() {
  for (Operation& operation : call_.operations) {
    const auto message = operation.as<op::Send>();
    if ((operation.kind != EventKind::Send && operation.kind != EventKind::SendStart) || message.peer < 0)
      continue;
    const Payload payload = stage_.buffers.payload(message.bytes);
    MPI_Request request = MPI_REQUEST_NULL;
    stage_.make(MPI_Isend, backstage_.scratch(message.bytes), payload.count, payload.type,
                mpi_rank(message.peer), mpi_tag(message.tag), stage_.comm(message.comm), &request);
    MPI_Request_free(&request);
    address_to_nobody(operation);
  }
}

}  // namespace tracefold::replay
