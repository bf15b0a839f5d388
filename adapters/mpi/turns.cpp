#include "adapters/mpi/turns.hpp"

#include <algorithm>
#include <tuple>

namespace tracefold::mpi {
namespace {

constexpr std::size_t kLanesPerGeneration = 4096;
constexpr std::size_t kMostMarks = 256;

enum class LaneKind : std::uint8_t { Sends, Receives, Collectives, Persistent, Epochs, File };

std::uint64_t lane_of(LaneKind kind, std::int64_t object, std::int64_t peer = 0, std::int64_t tag = 0) {
  std::uint64_t key = mix_hash(1, static_cast<std::uint64_t>(kind) + 2);
  for (const std::int64_t part : {object, peer, tag}) key = mix_hash(key, static_cast<std::uint64_t>(part));
  return key;
}

/// Calls `use(lane, comm, is_guest)`.
void for_each_lane(const Event& event, auto use) {
  const std::int64_t object = event.data[0];
  const auto message = [&](LaneKind kind) {
    const auto envelope = event.as<op::Send>();
    // A wildcard receive finds its lane when it completes.
    if (envelope.peer >= 0 && envelope.tag >= 0)
      use(lane_of(kind, object, envelope.peer, envelope.tag), object, false);
  };
  const auto epoch = [&](std::int64_t peer, bool is_guest) {
    if (peer != op::kAnyPeer) use(lane_of(LaneKind::Epochs, object, op::kAnyPeer), object, true);
    use(lane_of(LaneKind::Epochs, object, peer), object, is_guest);
  };
  switch (event.kind) {
    case EventKind::Send:
    case EventKind::SendStart: return message(LaneKind::Sends);
    case EventKind::Receive:
    case EventKind::ReceiveStart:
    case EventKind::ReceiveDone:
    case EventKind::Probe: return message(LaneKind::Receives);
    case EventKind::Collective:
    case EventKind::CollectiveStart:
    case EventKind::CommCreate:
    case EventKind::WindowCreate:
    case EventKind::FileOpen: return use(lane_of(LaneKind::Collectives, object), object, false);
    case EventKind::Persist:
      return use(lane_of(LaneKind::Persistent, event.as<op::Persist>().handle), object, false);
    case EventKind::Restart:
    case EventKind::Release: return use(lane_of(LaneKind::Persistent, object), op::kNoComm, false);
    case EventKind::WindowSync: {
      const auto sync = event.as<op::WindowSync>();
      return epoch(sync.peer, sync.kind == op::SyncKind::Flush || sync.kind == op::SyncKind::FlushLocal);
    }
    case EventKind::RemoteAccess: return epoch(event.as<op::RemoteAccess>().peer, true);
    case EventKind::FileSeek: return use(lane_of(LaneKind::File, object), object, false);
    case EventKind::FileStart: {
      const auto access = event.as<op::FileStart>();
      return use(lane_of(LaneKind::File, object), object,
                 access.collective == 0 && access.offset != op::kAtFilePointer);
    }
    default: return;
  }
}

/// One for each thread. If there are too many, the oldest goes.
template <class Mark>
void keep_latest(std::vector<Mark>& marks, const Mark& mark) {
  auto place = std::ranges::find(marks, mark.thread, &Mark::thread);
  if (place == marks.end() && marks.size() < kMostMarks) return marks.push_back(mark);
  if (place == marks.end()) place = std::ranges::min_element(marks, {}, &Mark::clock);
  *place = mark;
}

}  // namespace

Turns::Turns(bool calls_overlap) : calls_overlap_{calls_overlap} {
  first_->is_introduced = true;
  if (!calls_overlap) lone_thread = first_id_;
}

Turns::Thread& Turns::own_thread() {
  if (is_first_thread()) return *first_;
  static thread_local Thread* own = nullptr;
  if (own != nullptr) return *own;
  const std::scoped_lock lock{mutex_};
  // While the first thread was alone, nobody kept track of its lanes.
  if (threads_.size() == 1) {
    end_solitude();
    first_->operations += lone_operations;
    forgotten_.push_back({0, first_->operations, 0});
  }
  own = &threads_.emplace_back();
  own->number = static_cast<std::int64_t>(threads_.size() - 1);
  return *own;
}

std::uint64_t Turns::enter_among_others() {
  own_thread();
  return clock_;
}

void Turns::note_lanes(EventKind kind, std::span<const std::int64_t> fields) {
  Thread& thread = own_thread();
  ++thread.noted;
  for_each_lane({.data = fields.data(), .kind = kind},
                [&](std::uint64_t lane, std::int64_t comm, bool is_guest) {
                  thread.uses.push_back({lane, comm, is_guest});
                });
}

void Turns::forget_old_lanes() {
  for (const Mark& user : older_users_) keep_latest(forgotten_, user);
  older_ = std::exchange(recent_, {});
  older_users_ = std::exchange(recent_users_, {});
}

void Turns::take(const Use& use, const Mark& own) {
  const auto follow = [&](const Mark& mark) {
    if (mark.thread >= 0 && mark.thread != own.thread) earlier_.emplace_back(mark, use.comm);
  };
  Lane& lane = recent_.find_or_add(use.lane, [&] {
    if (Lane* old = older_.find(use.lane)) return std::move(*old);
    return Lane{};
  });
  if (lane.last.thread < 0) std::ranges::for_each(forgotten_, follow);
  follow(lane.last);
  if (use.is_guest) return keep_latest(lane.guests, own);
  std::ranges::for_each(lane.guests, follow);
  lane.guests.clear();
  lane.last = own;
}

std::span<const op::Turn> Turns::leave(std::uint64_t entered) {
  Thread& thread = own_thread();
  thread.turns.clear();
  if (!std::exchange(thread.is_introduced, true)) thread.turns.push_back({op::kNoComm, thread.number, 0});
  const std::scoped_lock lock{mutex_};
  thread.operations += std::exchange(thread.noted, 0);
  if (threads_.size() == 1) thread.uses.clear();
  if (thread.uses.empty()) return thread.turns;

  if (recent_.size() >= kLanesPerGeneration) forget_old_lanes();
  const Mark own{thread.number, thread.operations, ++clock_};
  keep_latest(recent_users_, own);
  earlier_.clear();
  for (const Use& use : thread.uses) take(use, own);
  thread.uses.clear();

  // For each thread, the latest call that had ended before this one began, and the latest that had not.
  const auto group_of = [entered](const Mark& mark) { return std::pair{mark.thread, mark.clock > entered}; };
  std::ranges::sort(earlier_, {}, [](const auto& entry) {
    return std::tuple{entry.first.thread, entry.first.operations, entry.second};
  });
  for (std::size_t i = 0; i < earlier_.size(); ++i) {
    const auto& [mark, comm] = earlier_[i];
    if (i + 1 < earlier_.size() && group_of(earlier_[i + 1].first) == group_of(mark)) continue;
    std::int64_t& followed =
        thread.followed.find_or_add(static_cast<std::uint64_t>(mark.thread), [] { return std::int64_t{0}; });
    const std::int64_t more = mark.operations - followed;
    if (more <= 0) continue;
    const bool overlaps = mark.clock > entered;
    thread.turns.push_back({comm, mark.thread, overlaps ? -more : more});
    if (!overlaps) followed = mark.operations;
  }
  return thread.turns;
}

}  // namespace tracefold::mpi
