#include "analysis/flows/linking.hpp"

#include <optional>
#include <queue>
#include <set>
#include <unordered_map>

#include "model/support/progress.hpp"

namespace tracefold {
namespace {

/// Each location goes on, the earliest first, until it meets a receive whose send is still to come.
class Linker {
 public:
  Linker(Outline& outline, const Definitions& definitions) : outline_{outline} {
    constexpr std::size_t kMilestonesInMemory = 1U << 16U;
    const std::size_t batch =
        std::clamp<std::size_t>(kMilestonesInMemory / definitions.locations.size(), 16, 1024);
    for (std::uint32_t location = 0; location < definitions.locations.size(); ++location) {
      threads_.push_back({{outline.milestones, outline.passages[location].milestones, true, batch},
                          definitions.locations[location].rank});
      schedule(location);
    }
  }

  Linking run() && {
    Progress progress{"pairing messages", outline_.milestones.size()};
    while (!ready_.empty() || !blocked_.empty()) {
      // Where all wait, the earliest one's send is not in the trace.
      const bool is_stuck = ready_.empty();
      const Due due = is_stuck ? blocked_.extract(blocked_.begin()).value() : ready_.top();
      if (!is_stuck) ready_.pop();
      if (!pass(due.second, is_stuck)) {
        blocked_.insert(due);
        continue;
      }
      threads_[due.second].cursor.advance();
      schedule(due.second);
      progress.advance(1);
    }
    for (const auto& [channel, sent] : sends_) linking_.unreceived.insert(sent.id);
    return std::move(linking_);
  }

 private:
  /// Viewers keep the order of two ends that are this far apart.
  static constexpr Nanoseconds kLeastLatency = 2;

  using Due = std::pair<Nanoseconds, std::uint32_t>;
  /// MPI matches in order within one of these: communicator, sender, receiver and tag.
  using Channel = std::array<std::uint32_t, 4>;
  struct Thread {
    MilestoneCursor cursor;
    std::uint32_t rank = 0;
    FadingShift shift;
  };
  struct Sent {
    MilestoneId id;
    Nanoseconds time;
  };
  struct Posted {
    Channel channel;
    std::int64_t bytes;
    std::uint32_t location;
    std::optional<Sent> sent;
  };

  void schedule(std::uint32_t location) {
    MilestoneCursor& cursor = threads_[location].cursor;
    if (!cursor.at_end()) ready_.emplace(cursor.current().source_time, location);
  }

  /// False if it has to wait.
  bool pass(std::uint32_t location, bool is_forced) {
    Thread& thread = threads_[location];
    Milestone& milestone = thread.cursor.current();
    if (milestone.kind == Milestone::Kind::Complete && !complete(thread, milestone, is_forced)) return false;
    // A Post may borrow an event from before the latest shift.
    if (!milestone.is_implied) milestone.time = thread.shift.applied_to(milestone.source_time);
    if (milestone.kind == Milestone::Kind::Send)
      send({milestone.comm, thread.rank, milestone.peer, milestone.tag},
           {thread.cursor.id(), milestone.time});
    if (milestone.kind == Milestone::Kind::Post) {
      post(thread.cursor.id(),
           {{milestone.comm, milestone.peer, thread.rank, milestone.tag}, milestone.bytes, location});
    }
    return true;
  }

  void send(const Channel& channel, const Sent& sent) {
    const auto waiting = posts_.lower_bound(channel);
    if (waiting == posts_.end() || waiting->first != channel) {
      sends_.emplace(channel, sent);
      return;
    }
    Posted& posted = receives_.at(waiting->second);
    posts_.erase(waiting);
    posted.sent = sent;
    if (blocked_.erase({threads_[posted.location].cursor.current().source_time, posted.location}) > 0)
      schedule(posted.location);
  }

  void post(MilestoneId id, Posted posted) {
    const auto sent = sends_.lower_bound(posted.channel);
    if (sent == sends_.end() || sent->first != posted.channel) {
      posts_.emplace(posted.channel, id);
    } else {
      posted.sent = sent->second;
      sends_.erase(sent);
    }
    receives_.emplace(id, posted);
  }

  bool complete(Thread& thread, Milestone& milestone, bool is_forced) {
    const Posted posted = receives_.at(milestone.start);
    if (!posted.sent && !is_forced) return false;
    receives_.erase(milestone.start);
    if (!posted.sent) {
      auto unserved = posts_.lower_bound(posted.channel);
      while (unserved->second != milestone.start) ++unserved;
      posts_.erase(unserved);
      milestone.start = kNoSend;
      ++linking_.receives_without_send;
      return true;
    }
    ++linking_.linked;
    if (posted.sent->time > thread.shift.applied_to(milestone.source_time)) {
      ++linking_.moved;
      linking_.largest_shift = std::max(linking_.largest_shift, posted.sent->time - milestone.source_time);
    }
    thread.shift.raise(milestone.source_time, posted.sent->time + kLeastLatency);
    milestone.start = posted.sent->id;
    milestone.peer = posted.channel[1];
    milestone.tag = posted.channel[3];
    milestone.bytes = posted.bytes;
    return true;
  }

  const Outline& outline_;
  Linking linking_;
  std::vector<Thread> threads_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> ready_;
  std::set<Due> blocked_;
  std::multimap<Channel, Sent> sends_;
  std::multimap<Channel, MilestoneId> posts_;
  std::unordered_map<MilestoneId, Posted> receives_;  ///< By their Post.
};

}  // namespace

Linking link_messages(Outline& outline, const Definitions& definitions) {
  return Linker{outline, definitions}.run();
}

}  // namespace tracefold
