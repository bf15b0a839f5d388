#include "analysis/export/milestone_finder.hpp"

namespace tracefold {
namespace {

using Kind = Milestone::Kind;
using Need = Milestone::Need;
using op::CollectiveKind;

bool spreads_from_root(CollectiveKind kind) {
  return kind == CollectiveKind::Bcast || kind == CollectiveKind::Scatter || kind == CollectiveKind::Scatterv;
}

bool gathers_at_root(CollectiveKind kind) {
  return kind == CollectiveKind::Reduce || kind == CollectiveKind::Gather || kind == CollectiveKind::Gatherv;
}

}  // namespace

MilestoneFinder::MilestoneFinder(const OpenTrace& trace, const Selection& selection, Outline& outline,
                                 Progress& progress)
    : trace_{trace},
      definitions_{trace.events->definitions()},
      selection_{selection},
      outline_{outline},
      file_{outline.milestones},
      progress_{progress},
      meter_{definitions_},
      partners_{definitions_, selection} {}

void MilestoneFinder::add_location(std::uint32_t location, Nanoseconds jump_to) {
  rank_ = definitions_.locations[location].rank;
  passage_ = &outline_.passages[location];
  passage_->milestones.first = file_.size();
  passage_->jump_to = jump_to;
  passage_->lag = outline_.reach.jump_to - jump_to;
  requests_.clear();
  early_receives_.clear();
  read_passage(trace_, location, jump_to, *this);
  if (passage_->events > 0) file_.append(here_);
  passage_->milestones.end = file_.size();
}

void MilestoneFinder::start(const Prefix& prefix) {
  meter_.start(prefix);
  passage_->starts_late = !prefix.open_calls.empty();
  for (const auto& [channel, count] : prefix.operations) {
    const auto [role, comm, peer] = channel;
    const auto id = static_cast<CommId>(comm);
    if (comm < 0) {
      outline_.is_countable = false;
    } else if (role == Prefix::Role::Collective) {
      series_of(id).before[rank_] += count;
    } else if (const std::uint32_t other = partners_.world_rank(rank_, comm, peer); other != kNone) {
      if (role == Prefix::Role::Send) outline_.lanes[{id, rank_, other}].sends_before += count;
      if (role == Prefix::Role::Receive) outline_.lanes[{id, other, rank_}].receives_before += count;
    }
  }
}

bool MilestoneFinder::take(const Event& event) {
  progress_.advance(1);
  before_ = here_;
  here_ = {
      .event = passage_->events, .source_time = event.time, .waited = meter_.add(event), .time = event.time};
  if (passage_->events++ == 0) file_.append(before_ = here_);
  before_.is_implied = true;
  if (is_operation(event.kind)) {
    take_operation(event);
  } else if (meter_.is_start_or_end(event.region)) {
    Milestone mark = here_;
    mark.is_fixed = event.kind == EventKind::Leave || !passage_->communicates;
    file_.append(mark);
  }
  const Reach& reach = outline_.reach;
  passage_->ends_by_count = event.time <= reach.stop_at && passage_->events >= reach.most_events;
  passage_->ends_early = event.time > reach.stop_at || passage_->ends_by_count;
  return !passage_->ends_early;
}

/// All kinds of message start with the fields of a Send.
void MilestoneFinder::take_operation(const Event& event) {
  switch (event.kind) {
    case EventKind::Send: return add_send(event.as<op::Send>(), std::nullopt);
    case EventKind::SendStart: return add_send(event.as<op::Send>(), event.as<op::SendStart>().request);
    case EventKind::Receive: return add_receive(event.as<op::Send>(), std::nullopt);
    case EventKind::ReceiveStart: return open(event.as<op::ReceiveStart>().request, here_);
    case EventKind::ReceiveDone:
      return add_receive(event.as<op::Send>(), event.as<op::ReceiveDone>().request);
    case EventKind::SendDone:
    case EventKind::RequestFree: requests_.erase(event.as<op::SendDone>().request); return;
    case EventKind::Cancelled:
      if (auto request = close(event.as<op::Cancelled>().request, Kind::Send)) {
        request->start.kind = Kind::Mark;
        file_.replace(request->id, request->start);
      }
      return;
    case EventKind::Collective: {
      const auto call = event.as<op::Collective>();
      return add_collective(call.comm, call.root, call.kind);
    }
    case EventKind::CollectiveStart: {
      const auto [call, request] = event.as<op::CollectiveStart>();
      Milestone join = here_;
      describe_join(join, call.comm, call.root, call.kind);
      return open(request, join);
    }
    case EventKind::CollectiveDone: return end_collective(event.as<op::CollectiveDone>());
    default: break;
  }
  // A Prefix does not count the collectives of a window, so after a jump they cannot be lined up.
  if (outline_.reach.jump_to != 0 || definitions_.origin) return;
  std::int64_t window = op::kNoComm;
  if (event.kind == EventKind::WindowCreate) window = event.as<op::WindowCreate>().window;
  if (event.kind == EventKind::WindowFree) window = event.as<op::WindowFree>().window;
  if (event.kind == EventKind::WindowSync && event.as<op::WindowSync>().kind == op::SyncKind::Fence)
    window = event.as<op::WindowSync>().window;
  add_collective(window, op::kAnyPeer, CollectiveKind::Barrier);
}

void MilestoneFinder::open(std::int64_t request, const Milestone& start) {
  // Requests that other threads complete would pile up.
  constexpr std::size_t kMostOpen = 1U << 17U;
  if (requests_.size() == kMostOpen) requests_.erase(requests_.begin());
  requests_[request] = {file_.append(start), start};
}

std::optional<MilestoneFinder::OpenRequest> MilestoneFinder::close(std::int64_t request, Kind kind) {
  const auto found = requests_.find(request);
  if (found == requests_.end() ||
      (found->second.start.kind != kind && found->second.start.kind != Kind::Mark))
    return std::nullopt;
  return requests_.extract(found).mapped();
}

void MilestoneFinder::add_send(const op::Send& message, std::optional<std::int64_t> request) {
  Milestone send = here_;
  describe_message(send, Kind::Send, message);
  if (send.kind == Kind::Mark) return;
  if (request) return open(*request, send);
  file_.append(send);
}

void MilestoneFinder::add_receive(const op::Send& message, std::optional<std::int64_t> request) {
  const auto opened = request ? close(*request, Kind::Mark) : std::nullopt;
  Milestone post = opened ? opened->start : before_;
  describe_message(post, Kind::Post, message);
  if (post.kind != Kind::Post) return;
  if (opened) file_.replace(opened->id, post);
  add_end(Kind::Complete, opened ? opened->id : file_.append(post));

  if (!passage_->starts_late || here_.time + passage_->lag >= selection_.from) return;
  // A receive that was posted before the jump takes its turn late, so pairing must start after it.
  const LaneId id{post.comm, post.peer, rank_};
  const std::uint64_t seen = ++early_receives_[id];
  if (request && !opened)
    outline_.lanes[id].first_paired = outline_.lanes[id].receives_before + seen + requests_.size();
}

void MilestoneFinder::add_collective(std::int64_t comm, std::int64_t root, CollectiveKind kind) {
  Milestone join = before_;
  describe_join(join, comm, root, kind);
  if (join.kind == Kind::Join) add_end(Kind::Finish, file_.append(join), join.is_partial);
  if (join.kind == Kind::Alone) add_end(Kind::Alone, 0);
}

void MilestoneFinder::end_collective(const op::CollectiveDone& call) {
  auto opened = close(call.request, Kind::Join);
  if (!opened) return;
  auto& [id, join] = *opened;
  if (join.kind == Kind::Mark) {
    describe_join(join, call.comm, call.root, call.kind);
    file_.replace(id, join);
  }
  if (join.kind == Kind::Join) add_end(Kind::Finish, id, join.is_partial);
}

void MilestoneFinder::add_end(Kind kind, MilestoneId start, bool is_partial) {
  Milestone end = here_;
  end.kind = kind;
  end.start = start;
  end.is_partial = is_partial;
  file_.append(end);
}

void MilestoneFinder::describe_message(Milestone& milestone, Kind kind, const op::Send& message) {
  milestone.peer = partners_.world_rank(rank_, message.comm, message.peer);
  if (milestone.peer == kNone) return;
  milestone.kind = kind;
  milestone.comm = static_cast<CommId>(message.comm);
  milestone.tag = static_cast<std::uint32_t>(message.tag);
  milestone.bytes = message.bytes;
  passage_->communicates = true;
}

void MilestoneFinder::describe_join(Milestone& milestone, std::int64_t comm, std::int64_t root,
                                    CollectiveKind kind) {
  if (comm < 0) return;
  milestone.comm = static_cast<CommId>(comm);
  Outline::Series& series = series_of(milestone.comm);
  milestone.kind = series.members <= 1 && !series.is_partial ? Kind::Alone : Kind::Join;
  if (milestone.kind == Kind::Alone) return;
  ++series.seen[rank_];
  passage_->communicates = true;
  const std::uint32_t root_rank = root == op::kRootPeer ? rank_ : partners_.world_rank(rank_, comm, root);
  milestone.is_partial = series.is_partial;
  milestone.peer = root_rank;
  milestone.is_root = root_rank == rank_;
  milestone.need = Need::All;
  const bool has_root = root_rank != kNone || root == op::kNullPeer;
  if (spreads_from_root(kind)) milestone.need = has_root && !milestone.is_root ? Need::Root : Need::Nobody;
  if (gathers_at_root(kind) && !milestone.is_root) milestone.need = Need::Nobody;
}

Outline::Series& MilestoneFinder::series_of(CommId comm) {
  const auto [entry, is_new] = outline_.series.try_emplace(comm);
  Outline::Series& series = entry->second;
  if (!is_new) return series;
  const Partners::Members members = partners_.members_of(comm);
  series.members = members.selected;
  series.is_partial = members.has_others;
  return series;
}

}  // namespace tracefold
