#include "analysis/export/excerpt.hpp"

#include <utility>

#include "model/operations.hpp"

namespace tracefold {
namespace {

/// It is the last field of all operations that start or end a request.
std::int64_t request_of(const Event& event) { return event.values().back(); }

}  // namespace

Excerpt::Excerpt(const Selection& selection, const Prefix& prefix, LocalPairs& pairs, EventSink& sink)
    : selection_{selection}, pairs_{pairs}, batcher_{sink} {
  for (const Prefix::Call& call : prefix.open_calls) open_regions_.push_back(call.region);
}

bool Excerpt::add(const Event& event, Fate fate) {
  if (event.time > selection_.to) return false;
  if (event.time < selection_.from) {
    if (fate == Fate::Carried) carried_requests_.push_back(request_of(event));
  } else {
    enter_open_regions();
    is_operation(event.kind) ? add_operation(event, fate) : pass_on(event);
  }
  if (event.kind == EventKind::Enter) open_regions_.push_back(event.region);
  if (event.kind == EventKind::Leave) open_regions_.pop_back();
  return true;
}

/// The events at the edges have no counters, since none were read there.
void Excerpt::enter_open_regions() {
  if (std::exchange(has_started_, true)) return;
  for (const RegionId region : open_regions_) pass_on({.time = selection_.from, .region = region});
}

void Excerpt::finish() {
  enter_open_regions();
  for (; !open_regions_.empty(); open_regions_.pop_back())
    pass_on({.time = selection_.to, .region = open_regions_.back(), .kind = EventKind::Leave});
  batcher_.flush();
}

void Excerpt::add_operation(const Event& event, Fate fate) {
  if (event.kind == EventKind::Foreign &&
      event.as<op::Foreign>().record == op::foreign("mpi_collective_begin")) {
    collective_begin_ = {event, event.as<op::Foreign>()};
    return;
  }
  // Viewers pair receives in the order of their starts, and expect those inside an MPI call.
  if (event.kind != EventKind::Foreign) {
    for (const std::int64_t request : std::exchange(carried_requests_, {})) start_receive(request);
  }
  const auto begin = std::exchange(collective_begin_, std::nullopt);
  if (keeps(event, fate)) {
    if (begin && event.kind == EventKind::Collective && begin->first.time >= last_time_)
      pass_on_instead(begin->first, begin->second);
    if (event.kind == EventKind::ReceiveDone && started_requests_.erase(request_of(event)) == 0) {
      start_receive(request_of(event));
      started_requests_.erase(request_of(event));
    }
    return pass_on(event);
  }
  if (event.kind == EventKind::WindowSync) {
    using op::SyncKind;
    const auto sync = event.as<op::WindowSync>();
    // The accesses before it still need their completion.
    if (sync.kind == SyncKind::Fence || sync.kind == SyncKind::Complete || sync.kind == SyncKind::Unlock)
      return pass_on_instead(event,
                             op::WindowSync{sync.window, sync.peer, SyncKind::FlushLocal, op::kNoComm});
  }
  pass_on_instead(event, op::Argument{});  // It has no record, but keeps the event's pause.
}

bool Excerpt::keeps(const Event& event, Fate fate) {
  const bool is_whole = pairs_.keeps(event);
  switch (event.kind) {
    case EventKind::SendStart:
    case EventKind::ReceiveStart:
    case EventKind::CollectiveStart:
      if (fate == Fate::Kept) started_requests_.insert(request_of(event));
      return fate == Fate::Kept;
    case EventKind::SendDone:
    case EventKind::CollectiveDone:
    case EventKind::Cancelled:
    case EventKind::RequestFree: return started_requests_.erase(request_of(event)) > 0;
    case EventKind::Send:
    case EventKind::Receive:
    case EventKind::ReceiveDone:
    case EventKind::Collective: return fate == Fate::Kept;
    case EventKind::WindowCreate:
    case EventKind::WindowFree: return fate == Fate::Kept && !selection_.cuts_time();
    case EventKind::WindowSync: {
      const auto sync = event.as<op::WindowSync>();
      return sync.kind == op::SyncKind::Fence ? fate == Fate::Kept : is_whole && sync.group == op::kNoComm;
    }
    case EventKind::Foreign: return keeps_foreign(event.as<op::Foreign>().record, is_whole);
    default: return is_whole;
  }
}

bool Excerpt::keeps_foreign(std::int64_t record, bool is_whole) const {
  const std::string_view word = op::kForeignWords.at(static_cast<std::size_t>(record));
  const bool involves_others = word.find("collective") != std::string_view::npos || word == "rma_group_sync";
  return !involves_others && !word.ends_with("leave") && (is_whole || !selection_.cuts_time());
}

void Excerpt::start_receive(std::int64_t request) {
  using op::kUnknown;
  started_requests_.insert(request);
  pass_on_instead({.time = last_time_}, op::ReceiveStart{kUnknown, kUnknown, kUnknown, kUnknown, request});
}

template <class Operation>
void Excerpt::pass_on_instead(Event event, const Operation& operation) {
  const auto fields = fields_of(operation);
  event.kind = Operation::kKind;
  event.data = fields.data();
  event.size = fields.size();
  pass_on(event);
}

void Excerpt::pass_on(Event event) {
  event.pause = static_cast<std::uint32_t>(std::min<Nanoseconds>(event.pause, event.time - last_time_));
  last_time_ = event.time;
  batcher_.add(event);
}

}  // namespace tracefold
