#include "analysis/hangs/scene.hpp"

#include <algorithm>
#include <array>

#include "analysis/events/mpi_time.hpp"
#include "model/operations.hpp"

namespace tracefold::hang {
namespace {

/// Added to the skew. A shorter wait says nothing about a hang.
constexpr Nanoseconds kPatience = 1'000'000'000;
/// The ranks of a job that is killed end within this, and none of them counts as gone. A running rank that is
/// silent for longer has been stopped, or is cut off.
constexpr Nanoseconds kLongestEnding = 5'000'000'000;
/// A thread that has not polled for so long has gone on to something else.
constexpr double kLongestPauseInPolls = 2e9;

constexpr std::array<std::string_view, 9> kPollingCalls{
    "MPI_Test",    "MPI_Testall",  "MPI_Testany",  "MPI_Testsome",          "MPI_Iprobe",
    "MPI_Improbe", "MPI_Win_test", "MPI_Parrived", "MPI_Request_get_status"};

std::uint64_t word_at(const Waits& waits, std::size_t at) {
  return static_cast<std::uint64_t>(waits.words[at]);
}

note::Awaited awaited_at(const Waits& waits, std::size_t at) {
  return {word_at(waits, at), word_at(waits, at + 1)};
}

/// False for a note that is damaged, or was read while it changed.
bool is_whole(const Waits& waits, note::Head head) {
  std::uint64_t sum = head.word + (head.state() == note::State::Polls ? word_at(waits, note::kFirstPoll) : 0);
  for (std::size_t i = 0; i < std::min(head.count(), note::kMostListed); ++i)
    sum += awaited_at(waits, note::kList + 2 * i).sum();
  return sum == word_at(waits, note::kCheck);
}

bool accepts(const Wait& receive, Rank sender, const Wait& send) {
  return (receive.kind == note::Kind::Receive || receive.kind == note::Kind::Matched ||
          receive.kind == note::Kind::Exchange) &&
         receive.comm == send.comm && (receive.peer == op::kAnyPeer || receive.peer == sender) &&
         (receive.tag == op::kAnyTag || receive.tag == send.tag);
}

}  // namespace

RankList list_of(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  return RankList{ranks};
}

Scene::Scene(const Whereabouts& whereabouts)
    : definitions_{whereabouts.definitions},
      fates_(std::min(whereabouts.ranks.size(), definitions_.processes.size()), Fate::Alive),
      first_stops_(ranks() + 1) {
  for (const Region& region : definitions_.regions) {
    if (region.paradigm == Paradigm::Mpi) calls_.emplace(note::mark_of(region.name), region.name);
  }
  for (const std::string_view poll : kPollingCalls) calls_[note::mark_of(poll)] = poll;
  for (const Whereabouts::Thread& thread : whereabouts.threads) add_stop(thread);
  std::ranges::stable_sort(stops_, {}, &Stop::rank);
  for (const Stop& stop : stops_) ++first_stops_[stop.rank + 1];
  for (std::size_t rank = 0; rank < ranks(); ++rank) first_stops_[rank + 1] += first_stops_[rank];
  find_the_gone(whereabouts);
  find_the_held(whereabouts.skew);
  match_messages();
}

void Scene::add_stop(const Whereabouts::Thread& thread) {
  const Location& location = definitions_.locations.at(thread.location);
  if (location.rank >= ranks()) return;
  Stop stop{.seen = &thread, .rank = location.rank, .thread = location.thread, .stack = thread.stack};
  const Whereabouts::OpenCall* mpi_call = nullptr;
  for (const Whereabouts::OpenCall& open : thread.stack) {
    const Region& region = definitions_.regions.at(open.region);
    if (region.paradigm == Paradigm::Mpi) mpi_call = &open;
    if (!is_mpi_time(region, mpi_call != nullptr)) mpi_call = nullptr;
    stop.length = (mpi_call != nullptr ? *mpi_call : open).length;
  }
  if (mpi_call != nullptr) stop.call = definitions_.regions[mpi_call->region].name;
  // In the library's own I/O, it waits for a file and not for a rank.
  if (mpi_call == nullptr || mpi_call == &thread.stack.back()) read_note(stop);
  stops_.push_back(std::move(stop));
}

void Scene::read_note(Stop& stop) {
  const Waits& waits = stop.seen->waits;
  const note::Head head{word_at(waits, note::kHead)};
  if (!is_whole(waits, head)) return;
  const bool is_current = head.state() == note::State::Blocks
                              ? !stop.call.empty() && note::mark_of(stop.call) == head.call()
                              : head.state() == note::State::Polls && read_polls(stop, head);
  if (!is_current) return;
  stop.among_threads = head.has(note::Head::kAmongThreads);
  stop.has_other_requests = head.has(note::Head::kHasOtherRequests);
  stop.waits_for_more = head.count() > note::kMostListed || head.has(note::Head::kPollsForMore);
  const std::size_t listed = std::min(head.count(), note::kMostListed);
  for (std::size_t i = 0; i < listed; ++i) {
    if (const auto wait = read_wait(stop.rank, awaited_at(waits, note::kList + 2 * i)))
      stop.waits.push_back(*wait);
  }
  if (!head.has(note::Head::kPollsForMore)) stop.requests = stop.waits.size() + head.count() - listed;
}

/// Such a note outlasts its calls, so it holds only while they keep coming.
bool Scene::read_polls(Stop& stop, note::Head head) {
  const Whereabouts::Thread& thread = *stop.seen;
  const auto name = calls_.find(head.call());
  const bool is_inside = std::ranges::find(kPollingCalls, stop.call) != kPollingCalls.end();
  if (head.count() == 0 || name == calls_.end() ||
      !(is_inside || stop.call.empty() || stop.call == "MPI_Wtime"))
    return false;
  const std::uint64_t first = word_at(thread.waits, note::kFirstPoll);
  const std::uint64_t latest = word_at(thread.waits, note::kLatestPoll);
  const double length = static_cast<double>(latest - first) * thread.nanoseconds_per_tick;
  const double pause = (static_cast<double>(thread.ticks_at_last_sign) - static_cast<double>(latest)) *
                       thread.nanoseconds_per_tick;
  constexpr double kLongest = 1e18;
  if (latest < first || !(length > 0 && length < kLongest) ||
      pause > std::min(length, kLongestPauseInPolls) || pause < -kLongestPauseInPolls)
    return false;
  if (!stop.call.empty()) stop.stack = stop.stack.first(stop.stack.size() - 1);
  stop.call = name->second;
  stop.polls = true;
  stop.length = static_cast<Nanoseconds>(length);
  return true;
}

/// Nothing, if it cannot hold anyone up.
std::optional<Wait> Scene::read_wait(Rank rank, const note::Awaited& awaited) {
  if (static_cast<unsigned>(awaited.kind()) >= note::kKinds) return Wait{};
  const bool is_collective = awaited.kind() == note::Kind::Collective;
  const bool has_more_to_it = is_collective || awaited.kind() == note::Kind::Exchange;
  if (awaited.kind() == note::Kind::Finished || (awaited.peer() == op::kNullPeer && !has_more_to_it))
    return std::nullopt;
  Wait wait{.kind = awaited.kind(), .comm = usable_comm(rank, awaited.comm()), .tag = awaited.tag()};
  if (is_collective) {
    wait.tag = static_cast<std::uint32_t>(wait.tag);
    const auto name = calls_.find(awaited.call());
    wait.collective = name != calls_.end() ? name->second : "a collective";
  }
  if (wait.comm == kNone) return wait;
  if (wait.comm == kSelfComm) {
    if (awaited.peer() == 0 || (awaited.peer() == op::kAnyPeer && !is_collective)) wait.peer = rank;
  } else if (awaited.peer() == op::kAnyPeer) {
    if (wait.kind != note::Kind::Send) wait.peer = op::kAnyPeer;
  } else if (awaited.peer() == op::kRootPeer && is_collective) {
    wait.peer = rank;
  } else if (const auto group = peers(wait.comm, rank);
             awaited.peer() >= 0 && awaited.peer() < std::ssize(group)) {
    wait.peer = group[static_cast<std::size_t>(awaited.peer())];
  }
  return wait;
}

CommId Scene::usable_comm(Rank rank, std::int64_t own_number) {
  const std::vector<CommId>& known = definitions_.processes[rank].communicators;
  if (own_number < 0 || own_number >= std::ssize(known)) return kNone;
  const CommId comm = known[static_cast<std::size_t>(own_number)];
  if (comm >= definitions_.communicators.size()) return kNone;
  const auto [entry, is_new] = groups_.try_emplace(comm);
  Group& group = entry->second;
  const Communicator& definition = definitions_.communicators[comm];
  const auto limit = static_cast<std::int64_t>(ranks());
  if (is_new && definition.members.size() <= limit && definition.other_members.size() <= limit) {
    group.members = definition.members.to_vector();
    group.first_size = group.members.size();
    if (definition.is_inter()) {
      std::ranges::sort(group.sorted_first = group.members);
      for (const int member : definition.other_members.to_vector()) group.members.push_back(member);
    }
    if (std::ranges::any_of(group.members, [limit](int member) { return member < 0 || member >= limit; }))
      group = {};
  }
  return comm == kSelfComm || !group.members.empty() ? comm : kNone;
}

std::span<const int> Scene::peers(CommId comm, Rank rank) const {
  const Group& group = groups_.at(comm);
  const std::span<const int> all = group.members;
  return std::ranges::binary_search(group.sorted_first, static_cast<int>(rank))
             ? all.subspan(group.first_size)
             : all.first(group.first_size);
}

void Scene::find_the_gone(const Whereabouts& whereabouts) {
  std::vector<Nanoseconds> last_signs(ranks());
  for (const Stop& stop : stops_) last_signs[stop.rank] = std::max(last_signs[stop.rank], stop.seen->seen_at);
  const Nanoseconds latest = last_signs.empty() ? 0 : std::ranges::max(last_signs);
  const bool any_runs = std::ranges::count(whereabouts.ranks, Whereabouts::Life::Running) > 0;
  for (Rank rank = 0; rank < ranks(); ++rank) {
    if (whereabouts.ranks[rank] == Whereabouts::Life::Unknown) {
      fates_[rank] = Fate::Unknown;
    } else if (whereabouts.ranks[rank] == Whereabouts::Life::Ended &&
               (any_runs || stops_of(rank).empty() || latest - last_signs[rank] > kLongestEnding)) {
      fates_[rank] = Fate::Gone;
    }
  }
  find_the_first_to_end(whereabouts, last_signs);
}

void Scene::find_the_first_to_end(const Whereabouts& whereabouts,
                                  const std::vector<Nanoseconds>& last_signs) {
  std::vector<Rank> order;
  for (Rank rank = 0; rank < ranks(); ++rank) {
    if (!stops_of(rank).empty()) order.push_back(rank);
  }
  std::ranges::sort(order, {}, [&last_signs](Rank rank) { return last_signs[rank]; });
  for (std::size_t count = 1; 2 * count <= order.size(); ++count) {
    if (whereabouts.ranks[order[count - 1]] != Whereabouts::Life::Ended) return;
    const Nanoseconds lead = last_signs[order[count]] - last_signs[order[count - 1]];
    if (lead <= 2 * whereabouts.skew) continue;
    first_ending_ = {{order.begin(), order.begin() + static_cast<std::ptrdiff_t>(count)}, lead};
    std::ranges::sort(first_ending_.ranks);
    return;
  }
}

void Scene::find_the_held(Nanoseconds skew) {
  Nanoseconds latest = 0;
  for (const Stop& stop : stops_) latest = std::max(latest, stop.seen->seen_at);
  Nanoseconds earliest = latest;
  for (Stop& stop : stops_) {
    if (latest - stop.seen->seen_at > kLongestEnding) stop.silence = latest - stop.seen->seen_at;
    if (fate(stop.rank) == Fate::Alive && stop.silence == 0)
      earliest = std::min(earliest, stop.seen->seen_at);
  }
  patience_ = kPatience + skew + (latest - earliest);
  for (Stop& stop : stops_) {
    const bool is_there = fate(stop.rank) == Fate::Alive || fate(stop.rank) == Fate::Finalizing;
    stop.is_held = is_there && stop.silence == 0 && !stop.call.empty() &&
                   stop.length >= patience_ - (latest - stop.seen->seen_at);
    if (!stop.is_held) continue;
    if (stop.call == "MPI_Finalize") fates_[stop.rank] = Fate::Finalizing;
    const note::Awaited sent = awaited_at(stop.seen->waits, note::kLatestSend);
    if (sent.kind() == note::Kind::Send && sent.sum() == word_at(stop.seen->waits, note::kLatestSend + 2))
      stop.latest_send = read_wait(stop.rank, sent);
  }
}

void Scene::match_messages() {
  for (Stop& sender : stops_) {
    for (Wait& send : sender.waits) {
      if (send.kind != note::Kind::Send || send.peer < 0 || fate(sender.rank) == Fate::Gone ||
          sender.silence != 0)
        continue;
      const auto peer = static_cast<Rank>(send.peer);
      for (std::size_t at = first_stops_[peer]; at < first_stops_[peer + 1] && fate(peer) != Fate::Gone;
           ++at) {
        for (Wait& receive : stops_[at].waits) {
          if (stops_[at].silence == 0 && accepts(receive, sender.rank, send))
            send.looks_matched = receive.looks_matched = true;
        }
      }
    }
  }
}

/// A thread keeps the count of its own latest collective, unless another communicator has taken the slot.
Scene::Count Scene::count_of(Rank rank, CommId comm) const {
  const std::vector<CommId>& known = definitions_.processes[rank].communicators;
  const auto own_number = static_cast<std::int64_t>(std::ranges::find(known, comm) - known.begin());
  // Words without any note may be those of a thread that had no room for them.
  Count count{.is_exact = std::ranges::any_of(stops_of(rank), [](const Stop& stop) {
                return !stop.seen->outlives_others && stop.seen->waits.words[note::kCheck] != 0;
              })};
  if (own_number == std::ssize(known)) return count;
  for (const Stop& stop : stops_of(rank)) {
    const std::uint64_t slot = word_at(stop.seen->waits, note::count_slot(own_number));
    if (slot >> 32U == static_cast<std::uint64_t>(own_number)) {
      count.collectives = std::max(count.collectives, static_cast<std::uint32_t>(slot));
    } else if (slot != 0) {
      count.is_exact = false;
    }
  }
  return count;
}

}  // namespace tracefold::hang
