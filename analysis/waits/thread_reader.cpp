#include "analysis/waits/thread_reader.hpp"

#include <algorithm>

#include "model/thread_operations.hpp"

namespace tracefold::waits {
namespace {

Shape shape_of(op::CollectiveKind kind) {
  switch (kind) {
    case op::CollectiveKind::Barrier: return Shape::Barrier;
    case op::CollectiveKind::Bcast:
    case op::CollectiveKind::Scatter:
    case op::CollectiveKind::Scatterv: return Shape::FromRoot;
    case op::CollectiveKind::Reduce:
    case op::CollectiveKind::Gather:
    case op::CollectiveKind::Gatherv: return Shape::ToRoot;
    case op::CollectiveKind::Scan:
    case op::CollectiveKind::Exscan: return Shape::Scan;
    default: return Shape::AllToAll;
  }
}

op::CollectiveDone described(const op::Collective& call, std::int64_t request) {
  return {call.comm, call.root, call.kind, call.sent, call.received, request};
}

}  // namespace

ThreadReader::ThreadReader(Cast& cast, std::uint32_t location, std::unique_ptr<EventBatches> events,
                           EventSink* onlooker, Progress& progress)
    : cast_{cast},
      rank_{cast.rank_of(location)},
      process_{cast.definitions().processes[rank_]},
      drifts_{process_.first_offset.offset != process_.last_offset.offset},
      to_instant_{static_cast<Nanoseconds>(process_.first_offset.offset) - cast.begin()},
      source_{std::move(events)},
      onlooker_{onlooker},
      progress_{progress},
      stay_begin_{cast.definitions().locations[location].begin},
      last_event_{stay_begin_},
      left_mpi_{stay_begin_},
      has_siblings_{cast.first_location_of(rank_ + 1) - cast.first_location_of(rank_) > 1},
      sync_finder_{has_siblings_ && cast.definitions().locations[location].is_openmp_worker},
      is_idle_{sync_finder_.is_idle()} {
  call_.location = location;
}

Instant ThreadReader::instant_of(Nanoseconds time) const {
  const Nanoseconds global = drifts_ ? process_.global_time(time) - cast_.begin() : time + to_instant_;
  return std::clamp<Instant>(static_cast<Instant>(global), 0, kAfterAll / 4);
}

[[gnu::noinline]] bool ThreadReader::fetch() {
  const std::span events = source_->next();
  if (events.empty()) return false;
  if (onlooker_ != nullptr) onlooker_->consume(events);
  progress_.advance(events.size());
  next_ = events.data();
  end_ = next_ + events.size();
  return true;
}

bool ThreadReader::advance() {
  if (!source_) return false;
  operations_.clear();
  call_.paused = static_cast<Instant>(last_pause_);
  sync_finder_.clear();
  call_.useful = call_.in_files = call_.in_runtime = 0;
  call_.has_messages = call_.has_large_messages = false;
  while (next_ != end_ || fetch()) {
    const Event& event = *next_++;
    if (event.pause != 0) [[unlikely]] {
      note_pause(event);
    }
    last_event_ = event.time;
    if (is_operation(event.kind)) {
      if (!is_thread_operation(event.kind)) [[likely]] {
        add_operation(event);
      } else if (has_siblings_ && read_thread_operation(event)) {
        return true;
      }
      continue;
    }
    if (stack_.back().traits.gate != Traits::Gate::None) [[unlikely]] {
      pass_gate(event.kind == EventKind::Leave);
    }
    const bool was_a_call = end_stay(event.time);
    if (event.kind == EventKind::Enter) {
      enter(event);
    } else if (stack_.size() > 1) {
      next_guess_ = std::size_t{2} * stack_.back().spot.path + 1;
      stack_.pop_back();
    }
    if (was_a_call) return true;
  }
  source_.reset();
  // The Judge leaves out what a killed job did after its last call.
  if (!cast_.definitions().run.complete) {
    for (PathId path = 0; path < profile_.rows.size(); ++path) {
      Nanoseconds& unexamined = profile_.rows[path].unexamined;
      unexamined -= std::min(unexamined, static_cast<Nanoseconds>(shares_.of(path)));
    }
  }
  stay_begin_ = last_event_;
  end_call(last_event_);
  call_.kind = CallKind::ThreadEnd;
  return true;
}

void ThreadReader::note_pause(const Event& event) {
  const Nanoseconds pause = std::min<Nanoseconds>(event.pause, event.time - last_event_);
  (!event.pause_is_last && last_event_ == stay_begin_ ? first_pause_ : other_pauses_) += pause;
}

bool ThreadReader::end_stay(Nanoseconds time) {
  const Frame& top = stack_.back();
  profile_.rows[top.spot.path].time += time - stay_begin_;
  const bool is_a_call = communicates_ && (top.traits.is_mpi || is_sync_stay_);
  if (top.traits.is_mpi) {
    if (drives_progress(time - stay_begin_)) note_absence(time);
    if (is_a_call ? top.traits.kind == CallKind::Poll : !top.traits.is_file_io)
      profile_.rows[top.spot.path].unexamined += time - stay_begin_ - first_pause_ - other_pauses_;
  }
  if (is_a_call) {
    end_call(time);
  } else {
    const auto paused = static_cast<Instant>(first_pause_ + other_pauses_);
    const Instant length = is_idle_ ? 0 : static_cast<Instant>(time - stay_begin_) - paused;
    shares_.add(top.spot.path, length);
    call_.paused += paused;
    if (!top.traits.is_mpi) call_.useful += length;
    if (top.traits.is_file_io) call_.in_files += length;
    if (top.traits.is_thread_runtime) call_.in_runtime += length;
  }
  first_pause_ = other_pauses_ = 0;
  stay_begin_ = time;
  if (communicates_ && !is_a_call) end_call(time);
  return std::exchange(communicates_, false);
}

void ThreadReader::end_call(Nanoseconds time) {
  const Frame& top = stack_.back();
  call_.kind = top.traits.kind;
  if (has_siblings_ && operations_.empty() && call_.kind <= CallKind::Poll) call_.kind = CallKind::Threads;
  is_sync_stay_ = false;
  call_.spot = top.spot;
  call_.paused += static_cast<Instant>(first_pause_ + (call_.kind == CallKind::Init ? other_pauses_ : 0));
  // The ranks wait for each other during the pause in MPI_Init, so it cannot be cut off as a length.
  if (call_.kind == CallKind::Init) first_pause_ = other_pauses_ = 0;
  call_.enter = std::max(instant_of(stay_begin_ + first_pause_), call_.leave);
  call_.leave = std::max(instant_of(time - other_pauses_), call_.enter);
  last_pause_ = other_pauses_;
}

void ThreadReader::enter(const Event& event) {
  if (guesses_[next_guess_].region != event.region) [[unlikely]] {
    const PathId found = child_of(stack_.back().spot.path, event.region);
    guesses_[next_guess_] = {event.region, found};
  }
  const PathId path = guesses_[next_guess_].path;
  next_guess_ = std::size_t{2} * path;
  ++profile_.rows[path].visits;
  const Traits& traits = cast_.traits_of(event.region);
  const bool is_mpis_io = traits.is_plain_io && stack_.back().traits.is_mpi;
  stack_.push_back({{path, event.site}, is_mpis_io ? Traits{.is_mpi = true, .is_file_io = true} : traits});
  if (traits.kind == CallKind::Init || traits.kind == CallKind::Finalize) communicates_ = true;
}

[[gnu::noinline]] PathId ThreadReader::child_of(PathId parent, RegionId region) {
  const PathId found = tree_.child(parent, region);
  if (found == profile_.rows.size()) {
    profile_.rows.push_back({{parent, region}});
    guesses_.resize(2 * profile_.rows.size());
  }
  return found;
}

/// A short call that only starts something, or hands a small message over, does not look at other requests.
bool ThreadReader::drives_progress(Nanoseconds length) const {
  constexpr Nanoseconds kLongestStart = 50'000;
  return length > kLongestStart || stack_.back().traits.kind == CallKind::Poll ||
         std::ranges::any_of(operations_, [](const Operation& each) {
           return each.part.ends && !(each.part.starts && each.part.role == Part::Role::Send);
         });
}

/// The MPI call that ends it is left at `back_out`.
void ThreadReader::note_absence(Nanoseconds back_out) {
  constexpr Nanoseconds kShortest = 20'000;
  constexpr std::size_t kMostKept = 64;
  const Nanoseconds length = stay_begin_ - left_mpi_;
  if (length >= kShortest) {
    while (!absences_.empty() && absences_.back().second - absences_.back().first <= length)
      absences_.pop_back();
    if (absences_.size() == kMostKept) absences_.erase(absences_.begin());
    absences_.emplace_back(left_mpi_, stay_begin_);
  }
  left_mpi_ = back_out;
}

ThreadReader::Absence ThreadReader::longest_absence_since(Instant time) const {
  Absence longest{time, time};
  for (auto each = absences_.rbegin(); each != absences_.rend(); ++each) {
    const Absence absence{std::max(instant_of(each->first), time), instant_of(each->second)};
    if (absence.until - absence.from > longest.until - longest.from) longest = absence;
    if (absence.from == time) break;
  }
  return longest;
}

void ThreadReader::add_operation(const Event& event) {
  using Role = Part::Role;
  const auto add_request = [&](Role role, bool starts) {
    Operation& added = operations_.emplace_back();
    added.part.role = role;
    added.part.starts = starts;
    added.part.ends = true;
    added.request = event.data[0];
  };
  switch (event.kind) {
    case EventKind::Send: add_message(event, Role::Send, true, true, op::kNoRequest); break;
    case EventKind::Receive: add_message(event, Role::Receive, true, true, op::kNoRequest); break;
    case EventKind::Probe: add_message(event, Role::Probe, true, true, op::kNoRequest); break;
    case EventKind::SendStart:
      add_message(event, Role::Send, true, false, event.as<op::SendStart>().request);
      break;
    case EventKind::ReceiveStart:
      add_message(event, Role::Receive, true, false, event.as<op::ReceiveStart>().request);
      break;
    case EventKind::ReceiveDone:
      add_message(event, Role::Receive, false, true, event.as<op::ReceiveDone>().request);
      break;
    case EventKind::SendDone: add_request(Role::Send, false); break;
    case EventKind::Cancelled: add_request(Role::Nothing, true); break;
    case EventKind::RequestFree: add_request(Role::Nothing, false); break;
    case EventKind::Collective:
      add_collective(described(event.as<op::Collective>(), op::kNoRequest), true, true);
      break;
    case EventKind::CollectiveStart: {
      const auto [call, request] = event.as<op::CollectiveStart>();
      add_collective(described(call, request), true, false);
      break;
    }
    case EventKind::CollectiveDone: add_collective(event.as<op::CollectiveDone>(), false, true); break;
    case EventKind::WindowSync:
      if (const auto sync = event.as<op::WindowSync>(); sync.kind == op::SyncKind::Fence)
        add_collective({sync.window, op::kAnyPeer, op::CollectiveKind::Alltoallw, 1, 1}, true, true);
      break;
    default: break;
  }
  communicates_ |= !operations_.empty();
}

/// All kinds of message start with the fields of a Send.
void ThreadReader::add_message(const Event& event, Part::Role role, bool starts, bool ends,
                               std::int64_t request) {
  const auto message = event.as<op::Send>();
  if (message.peer == op::kNullPeer) return;
  const bool is_wild = message.tag == op::kAnyTag && role != Part::Role::Send;
  Operation& added = operations_.emplace_back();
  added.request = request;
  Part& part = added.part;
  part.role = role;
  part.starts = starts;
  part.ends = ends;
  part.is_synchronous = stack_.back().traits.is_synchronous;
  part.comm = static_cast<CommId>(message.comm);
  part.peer = is_wild ? kNone : cast_.world_rank(rank_, message.comm, message.peer);
  part.tag = static_cast<std::int32_t>(message.tag);
  part.bytes = message.bytes;
  call_.has_messages = true;
  call_.has_large_messages |= message.bytes > kLargestSmallMessage && (ends || role == Part::Role::Send);
}

void ThreadReader::add_collective(const op::CollectiveDone& call, bool starts, bool ends) {
  if (stack_.back().traits.is_among_neighbours) return;
  Part part{.role = Part::Role::Join, .starts = starts, .ends = ends};
  if (call.comm >= 0) {
    part.comm = static_cast<CommId>(call.comm);
    const bool is_inter = cast_.definitions().communicators.at(std::size_t(call.comm)).is_inter();
    const Cast::Group& group = cast_.group_of(part.comm);
    if (group.size > 1) part.peer = group.leader;
    part.shape = shape_of(call.kind);
    part.is_loose = starts != ends || is_inter || call.kind == op::CollectiveKind::Alltoallv ||
                    call.kind == op::CollectiveKind::Alltoallw;
    const bool has_root = part.shape == Shape::FromRoot || part.shape == Shape::ToRoot;
    part.is_root = has_root && (call.root == op::kRootPeer ||
                                (!is_inter && cast_.world_rank(rank_, call.comm, call.root) == rank_));
    part.gives = call.sent != 0 || part.shape == Shape::Barrier;
    part.takes = call.received != 0 || part.shape == Shape::Barrier;
    // Non-blocking collectives are counted apart, in case one is belated.
    part.tag = starts != ends ? 1 : 0;
  }
  operations_.push_back({part, call.request});
}

}  // namespace tracefold::waits
