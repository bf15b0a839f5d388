#include "replay/predict/translator.hpp"

#include <algorithm>

#include "replay/recorded_job.hpp"
#include "replay/roles.hpp"

namespace tracefold::predict {
namespace {

SendMode send_mode_of(std::string_view name) {
  const auto is_either = [name](std::string_view one, std::string_view other) {
    return name.starts_with(one) || name.starts_with(other);
  };
  if (is_either("MPI_Ssend", "MPI_Issend")) return SendMode::Synchronous;
  return is_either("MPI_Bsend", "MPI_Ibsend") ? SendMode::Buffered : SendMode::Standard;
}

}  // namespace

Translator::Translator(const tfold::Reader& file, std::uint32_t location, const Machine& machine,
                       RankFacts& facts)
    : file_{file},
      definitions_{file.definitions()},
      machine_{machine},
      facts_{facts},
      rank_{definitions_.locations[location].rank},
      may_cancel_{std::ranges::count(definitions_.regions, "MPI_Cancel", &Region::name) > 0},
      is_connected_{location != facts.locations.front()} {}

bool Translator::translate(const RecordedCall& call, std::vector<Step>& steps) {
  call_ = &call;
  steps_ = &steps;
  arguments_ = call.arguments;
  restarted_ = nullptr;
  const bool has_threads = facts_.locations.size() > 1;
  if (has_threads) add_turns();
  const std::size_t first = steps.size();
  bool is_simulated = false;
  for (const Operation& operation : call.operations) is_simulated = add(operation) || is_simulated;

  // MPI_Sendrecv has both under way before it waits for either.
  const auto blocks = [](const Step& step) {
    return step.request == op::kNoRequest && step.kind >= Step::Kind::Send &&
           step.kind <= Step::Kind::Flush && step.kind != Step::Kind::Access;
  };
  const std::span added = std::span{steps}.subspan(first);
  if (std::ranges::any_of(added, blocks)) added.back().waits = true;
  for (Step& step : added) connect(step);
  if (has_threads) {
    Step& count = add(Step::Kind::Count);
    count.peer = static_cast<std::uint32_t>(own_number_);
    count.bytes = operations_;
  }
  return is_simulated;
}

/// A library connects ranks when they first send. Until then it seldom looks whether another wants to.
void Translator::connect(Step& step) {
  if (is_connected_) return;
  const auto is_either = [&](Step::Kind one, Step::Kind other) {
    return (step.kind == one || step.kind == other) && step.peer != rank_;
  };
  const bool meets = step.kind == Step::Kind::Meet && step.role != Role::Bystander;
  const bool only_takes = step.role == Role::FromRoot || step.role == Role::Sink;
  is_connected_ = is_either(Step::Kind::Send, Step::Kind::Access) || (meets && !only_takes);
  if (is_either(Step::Kind::Receive, Step::Kind::Probe) || (meets && only_takes)) expects_message_ = true;
  if (is_connected_ || !expects_message_ || !(step.waits || step.kind == Step::Kind::Await)) return;
  step.preparing += static_cast<float>(machine_.connect_delay);
  is_connected_ = true;
}

void Translator::add_turns() {
  for (const Operation& operation : call_->operations) {
    if (counts_for_turns(operation.kind)) ++operations_;
    if (operation.kind != EventKind::Turn) continue;
    const auto turn = operation.as<op::Turn>();
    if (turn.before == 0) own_number_ = turn.lane;
    if (turn.before <= 0) continue;
    Step& follow = add(Step::Kind::Follow);
    follow.peer = static_cast<std::uint32_t>(turn.lane);
    follow.bytes = followed_[turn.lane] = wrapping_add(followed_[turn.lane], turn.before);
  }
}

bool Translator::add(const Operation& operation) {
  // All kinds of message start with the fields of a Send.
  const auto message = operation.as<op::Send>();
  switch (operation.kind) {
    case EventKind::Send: return add_send(message, op::kNoRequest);
    case EventKind::SendStart: return add_send(message, operation.as<op::SendStart>().request);
    case EventKind::Receive: return add_receive(message, op::kNoRequest);
    case EventKind::ReceiveStart: return add_receive(message, operation.as<op::ReceiveStart>().request);
    case EventKind::Probe:
      if (message.peer >= 0) add_message(Step::Kind::Probe, message);
      return true;
    case EventKind::SendDone:
    case EventKind::ReceiveDone:
    case EventKind::CollectiveDone:
    case EventKind::RemoteDone:
    case EventKind::RequestFree:
      if (const std::int64_t request = request_ended_by(operation.kind, operation.fields.data());
          request != op::kNoRequest)
        add(operation.kind == EventKind::RequestFree ? Step::Kind::Abandon : Step::Kind::Await, 0, request);
      return true;
    case EventKind::Collective: return add_collective(operation.as<op::Collective>(), op::kNoRequest);
    case EventKind::CollectiveStart: {
      const auto start = operation.as<op::CollectiveStart>();
      if (add_collective(start.call, start.request)) return true;
      add(Step::Kind::Flush, kSelfComm, start.request);
      return false;
    }
    case EventKind::Persist: note_persistent(operation.as<op::Persist>()); return false;
    case EventKind::Restart: restarted_ = &facts_.persistent[operation.as<op::Restart>().handle]; return true;
    case EventKind::CommCreate: return add_creation(operation.as<op::CommCreate>());
    case EventKind::WindowCreate:
    case EventKind::WindowFree: return add_set_up(operation.fields[0]);
    case EventKind::WindowSync: return add_sync(operation.as<op::WindowSync>());
    case EventKind::RemoteAccess: add_access(operation.as<op::RemoteAccess>()); return true;
    case EventKind::CommFree:
      if (facts_.locations.size() == 1 && facts_.persistent.empty())
        facts_.neighbourhoods.forget(operation.fields[0]);
      return false;
    default: return false;
  }
}

Step& Translator::add(Step::Kind kind, std::int64_t comm, std::int64_t request) {
  return steps_->emplace_back(Step{.kind = kind,
                                   .region = call_->region,
                                   .comm = static_cast<CommId>(comm),
                                   .preparing = static_cast<float>(std::exchange(local_, 0)),
                                   .request = request});
}

Step& Translator::add_message(Step::Kind kind, const op::Send& message, std::int64_t request) {
  const std::int64_t peer = world_rank_of_peer(definitions_, message.comm, message.peer, rank_);
  if (peer < 0 || peer >= std::ssize(definitions_.processes) || message.bytes < 0)
    throw Error{"the file is damaged (a message has no valid peer or size)"};
  if (kind == Step::Kind::Send && peer != rank_)
    warm_up(machine_.link_between(rank_, static_cast<std::uint32_t>(peer)),
            static_cast<double>(message.bytes));
  Step& step = add(kind, message.comm, request);
  step.peer = static_cast<std::uint32_t>(peer);
  step.tag = static_cast<std::int32_t>(message.tag);
  step.bytes = message.bytes;
  return step;
}

void Translator::add_local(double time) { local_ += time; }

void Translator::warm_up(const Link& link, double bytes) {
  add_local(std::min(1.0, std::exchange(computed_, 0) / kCoolingTime) * link.cold_extra.at(bytes));
}

bool Translator::add_send(const op::Send& message, std::int64_t request) {
  if (message.peer < 0 || (request != op::kNoRequest && outcome_of(request, false))) return true;
  const SendMode mode =
      restarted_ != nullptr ? restarted_->mode : send_mode_of(definitions_.regions[call_->region].name);
  add_local(restarted_ != nullptr ? restarted_->packing : packing_time(false, message.bytes));
  if (mode == SendMode::Buffered || name_has("_replace"))
    add_local(machine_.copy.at(static_cast<double>(message.bytes)));
  add_message(Step::Kind::Send, message, request).mode = mode;
  return true;
}

/// A wildcard is posted for what it matched in the recording.
bool Translator::add_receive(op::Send message, std::int64_t request) {
  if (message.peer == op::kNullPeer) return true;
  const bool has_wildcard = message.peer == op::kAnyPeer || message.tag == op::kAnyTag;
  if (request != op::kNoRequest) {
    const std::optional<Outcomes::Outcome> outcome = outcome_of(request, has_wildcard);
    if (outcome ? outcome->cancelled : has_wildcard) return true;
    if (outcome) message = {message.comm, outcome->peer, outcome->tag, message.bytes};
  }
  add_message(Step::Kind::Receive, message, request).time =
      static_cast<float>(restarted_ != nullptr ? restarted_->packing : packing_time(true, message.bytes));
  return true;
}

void Translator::note_persistent(const op::Persist& made) {
  const bool is_collective = made.peer == op::kAnyPeer && !name_has("ecv_init");
  facts_.persistent[made.handle] = {
      send_mode_of(definitions_.regions[call_->region].name), name_has("eighbor_"),
      is_collective ? ++facts_.series_so_far[made.comm] : 0, packing_time(name_has("ecv_init"), made.bytes)};
}

std::optional<Outcomes::Outcome> Translator::outcome_of(std::int64_t request, bool has_wildcard) {
  if (!has_wildcard && !may_cancel_) return std::nullopt;
  if (!facts_.outcomes) {
    facts_.outcomes.emplace();
    for (const std::uint32_t location : facts_.locations) {
      CallReader reader{file_, location};
      for (RecordedCall call; reader.next(call);) {
        for (const Operation& operation : call.operations) facts_.outcomes->note(location, operation);
      }
    }
  }
  if (!outcomes_) outcomes_ = std::make_unique<Outcomes>(file_, *facts_.outcomes);
  return outcomes_->find(request, has_wildcard);
}

double Translator::packing_time(bool receives, std::int64_t bytes) const {
  if (call_->operations.size() == 1) return 0;
  for (const Operation& operation : call_->operations) {
    const auto layout = operation.as<op::Layout>();
    if (operation.kind != EventKind::Layout || (layout.receives != 0) != receives || layout.block <= 0)
      continue;
    const auto size = static_cast<double>(bytes);
    return std::max(machine_.piece * size / static_cast<double>(layout.block), machine_.copy.at(size));
  }
  return 0;
}

const Communicator& Translator::communicator(std::int64_t id) const {
  return definitions_.communicators.at(static_cast<std::size_t>(id));
}

bool Translator::name_has(std::string_view part) const {
  return definitions_.regions[call_->region].name.find(part) != std::string::npos;
}

}  // namespace tracefold::predict
