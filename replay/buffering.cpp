// Runs the job on paper, with a library that buffers nothing. Wherever that is in doubt, a rank goes on.
#include "replay/buffering.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "model/support/flat_map.hpp"
#include "replay/call_reader.hpp"
#include "replay/recorded_job.hpp"

namespace tracefold {
namespace {

constexpr std::uint64_t kMostCalls = 1'000'000;
constexpr std::size_t kMostRanks = 4096;

class PaperRun {
 public:
  explicit PaperRun(const tfold::Reader& file) : definitions_{file.definitions()} {
    for (std::uint32_t index = 0; index < definitions_.locations.size(); ++index) {
      if (definitions_.locations[index].mpi_span > 0)
        ranks_.emplace_back(definitions_.locations[index].rank, CallReader{file, index});
    }
  }

  SendSizes run() {
    SendSizes needed;
    while (calls_left_ > 0) {
      const std::uint64_t before = calls_left_;
      for (Rank& rank : ranks_) advance(rank);
      if (calls_left_ != before) continue;
      Need* smallest = nullptr;
      for (Rank& rank : ranks_) {
        for (Need& need : rank.needs) {
          if (need.bytes >= 0 && !is_met(need) && (smallest == nullptr || need.bytes < smallest->bytes))
            smallest = &need;
        }
      }
      if (smallest == nullptr) break;
      std::int64_t& largest = smallest->is_to_itself ? needed.to_itself : needed.to_others;
      largest = std::max(largest, smallest->bytes);
      smallest->count = 0;
    }
    return needed;
  }

 private:
  enum class Tally : std::uint8_t { Sent, Posted, Received, OpenWildcards, Entered, EnteredByRank };

  /// A tally has to reach a count.
  struct Need {
    std::uint64_t tally = 0;
    std::int64_t count = 0;
    // For a send.
    std::int64_t bytes = -1;
    std::uint64_t wildcards = 0;
    bool is_to_itself = false;
  };
  struct Rank {
    Rank(std::int64_t its_rank, CallReader its_calls) : world_rank{its_rank}, calls{std::move(its_calls)} {}
    std::int64_t world_rank;
    CallReader calls;
    bool has_ended = false;
    std::vector<Need> needs;
    std::map<std::int64_t, Need> open_sends;
    std::map<std::int64_t, std::uint64_t> open_wildcards;
  };

  static std::uint64_t key(Tally tally, std::int64_t comm, std::int64_t to = 0, std::int64_t from = 0,
                           std::int64_t tag = 0) {
    std::uint64_t hash = mix_hash(1, static_cast<std::uint64_t>(tally) + 2);
    for (const std::int64_t part : {comm, to, from, tag})
      hash = mix_hash(hash, static_cast<std::uint64_t>(part));
    return hash;
  }
  std::int64_t& tally(std::uint64_t key) {
    return tallies_.find_or_add(key, [] { return std::int64_t{0}; });
  }
  bool is_met(const Need& need) {
    return tally(need.tally) >= need.count || (need.bytes >= 0 && tally(need.wildcards) > 0);
  }

  void advance(Rank& rank) {
    while (calls_left_ > 0 && !rank.has_ended &&
           std::ranges::all_of(rank.needs, [this](const Need& need) { return is_met(need); })) {
      rank.needs.clear();
      --calls_left_;
      rank.has_ended = !rank.calls.next(call_);
      if (rank.has_ended) return;
      for (const RecordedCall::Operation& operation : call_.operations) begin(rank, operation);
    }
  }

  void begin(Rank& rank, const RecordedCall::Operation& operation) {
    switch (operation.kind) {
      case EventKind::Send:
      case EventKind::SendStart: return send(rank, operation);
      case EventKind::SendDone:
        if (const auto open = rank.open_sends.extract(operation.fields[0]))
          rank.needs.push_back(open.mapped());
        return;
      case EventKind::Receive:
      case EventKind::ReceiveStart:
      case EventKind::ReceiveDone:
      case EventKind::Probe: return receive(rank, operation);
      case EventKind::Collective: return meet(rank, operation.as<op::Collective>());
      case EventKind::RequestFree: rank.open_sends.erase(operation.fields[0]); return;
      case EventKind::Cancelled:
        // The sends after it would wait for one receive too many.
        if (rank.open_sends.contains(operation.fields[0])) calls_left_ = 0;
        return;
      default: return;
    }
  }

  void send(Rank& rank, const RecordedCall::Operation& operation) {
    const auto message = operation.as<op::SendStart>();
    if (message.peer < 0) return;
    const std::int64_t to = world_rank_of_peer(definitions_, message.comm, message.peer, rank.world_rank);
    const std::int64_t count = ++tally(key(Tally::Sent, message.comm, to, rank.world_rank, message.tag));
    const bool may_wait = is_standard_send(definitions_.regions[call_.region].name);
    const Need need{key(Tally::Posted, message.comm, to, rank.world_rank, message.tag), may_wait ? count : 0,
                    message.bytes, key(Tally::OpenWildcards, message.comm, to), to == rank.world_rank};
    if (operation.kind == EventKind::Send) return rank.needs.push_back(need);
    rank.open_sends[message.request] = need;
  }

  void receive(Rank& rank, const RecordedCall::Operation& operation) {
    const auto message = operation.as<op::ReceiveStart>();
    if (message.peer == op::kNullPeer) return;
    if (message.peer == op::kAnyPeer || message.tag == op::kAnyTag) {
      ++tally(rank.open_wildcards[message.request] =
                  key(Tally::OpenWildcards, message.comm, rank.world_rank));
      return;
    }
    const std::int64_t from = world_rank_of_peer(definitions_, message.comm, message.peer, rank.world_rank);
    const auto lane = [&](Tally which) {
      return key(which, message.comm, rank.world_rank, from, message.tag);
    };
    if (operation.kind == EventKind::Receive || operation.kind == EventKind::ReceiveStart) {
      ++tally(lane(Tally::Posted));
    } else if (operation.kind == EventKind::ReceiveDone) {
      if (const auto open = rank.open_wildcards.extract(message.request)) {
        --tally(open.mapped());
        ++tally(lane(Tally::Posted));
      }
    }
    if (operation.kind == EventKind::ReceiveStart) return;
    const std::int64_t count = tally(lane(Tally::Received)) + 1;
    if (operation.kind != EventKind::Probe) tally(lane(Tally::Received)) = count;
    rank.needs.push_back({lane(Tally::Sent), count});
  }

  /// No rank leaves a barrier, or a reduction for all, before all have entered it.
  void meet(Rank& rank, const op::Collective& call) {
    const Communicator& comm = definitions_.communicators.at(static_cast<std::size_t>(call.comm));
    const bool joins_all =
        call.kind == op::CollectiveKind::Barrier || call.kind == op::CollectiveKind::Allreduce;
    if (!joins_all || comm.is_inter() || call.comm == kSelfComm) return;
    ++tally(key(Tally::Entered, call.comm));
    const std::int64_t round = ++tally(key(Tally::EnteredByRank, call.comm, rank.world_rank));
    rank.needs.push_back({key(Tally::Entered, call.comm), round * comm.members.size()});
  }

  const Definitions& definitions_;
  std::deque<Rank> ranks_;
  FlatMap<std::uint64_t, std::int64_t> tallies_;
  RecordedCall call_;
  std::uint64_t calls_left_ = kMostCalls;
};

}  // namespace

SendSizes sends_that_need_buffering(const tfold::Reader& file) {
  return file.definitions().processes.size() > kMostRanks ? SendSizes{} : PaperRun{file}.run();
}

}  // namespace tracefold
