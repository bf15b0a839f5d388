#include "analysis/export/landing.hpp"

#include "analysis/export/partners.hpp"
#include "analysis/export/passage.hpp"

namespace tracefold {
namespace {

using Role = Prefix::Role;
/// As in a Prefix, but the peers are world ranks, and only selected ones.
using Counts = std::map<Prefix::Channel, std::uint64_t>;

struct PrefixReader final : PassageSink {
  Prefix prefix;

  void start(const Prefix& jumped_over) override { prefix = jumped_over; }
  bool take(const Event& /*event*/) override { return false; }
};

std::uint64_t total_of(const Counts& counts) {
  std::uint64_t total = 0;
  for (const auto& [channel, count] : counts) total += count;
  return total;
}

class Lander {
 public:
  Lander(const OpenTrace& trace, const Selection& selection, Nanoseconds jump_to)
      : trace_{trace},
        definitions_{trace.events->definitions()},
        partners_{definitions_, selection},
        ranks_(definitions_.processes.size(), Rank{.time = jump_to}),
        landings_(definitions_.locations.size(), jump_to) {
    for (std::uint32_t location = 0; location < landings_.size(); ++location) {
      const std::uint32_t rank = definitions_.locations[location].rank;
      if (selection.has_rank(rank) && add_counts(location, jump_to, ranks_[rank].counts))
        ranks_[rank].locations.push_back(location);
    }
    find_least_joined();
  }

  /// Moving one rank back can put its partners ahead, so it sweeps up and down the ranks. Nonblocking
  /// collectives may overlap so that the counts never agree.
  std::vector<Nanoseconds> run() && {
    constexpr int kMostSweeps = 16;
    bool has_moved = true;
    for (int sweep = 0; has_moved && sweep < kMostSweeps; ++sweep) {
      has_moved = false;
      for (std::uint32_t step = 0; step < ranks_.size(); ++step) {
        const auto rank = static_cast<std::uint32_t>(sweep % 2 == 0 ? step : ranks_.size() - 1 - step);
        if (!is_ahead(rank, ranks_[rank].counts)) continue;
        move_back(rank);
        has_moved = true;
      }
    }
    return std::move(landings_);
  }

 private:
  /// Its threads share their counts, so those that communicate move together.
  struct Rank {
    Nanoseconds time = 0;
    std::vector<std::uint32_t> locations;
    Counts counts;
  };

  /// Says whether there were any.
  bool add_counts(std::uint32_t location, Nanoseconds time, Counts& counts) {
    const std::uint32_t rank = definitions_.locations[location].rank;
    PrefixReader reader;
    read_passage(trace_, location, time, reader);
    for (const auto& [channel, count] : reader.prefix.operations) {
      const auto [role, comm, peer] = channel;
      const std::uint32_t other = role == Role::Collective ? 0 : partners_.world_rank(rank, comm, peer);
      if (comm >= 0 && other != kNone) counts[{role, comm, other}] += count;
    }
    return !reader.prefix.operations.empty();
  }

  [[nodiscard]] std::uint64_t count_of(std::int64_t rank, const Prefix::Channel& channel) const {
    const Counts& counts = ranks_[static_cast<std::size_t>(rank)].counts;
    const auto found = counts.find(channel);
    return found == counts.end() ? 0 : found->second;
  }

  void find_least_joined() {
    std::map<std::int64_t, std::vector<std::uint64_t>> joined;
    for (const Rank& rank : ranks_) {
      for (const auto& [channel, count] : rank.counts) {
        if (std::get<Role>(channel) == Role::Collective) joined[std::get<1>(channel)].push_back(count);
      }
    }
    for (const auto& [comm, counts] : joined) {
      const std::uint32_t members = partners_.members_of(static_cast<CommId>(comm)).selected;
      if (members > 1) least_joined_[comm] = counts.size() < members ? 0 : std::ranges::min(counts);
    }
  }

  [[nodiscard]] bool is_ahead(std::uint32_t rank, const Counts& counts) const {
    return std::ranges::any_of(counts, [&](const auto& entry) {
      const auto [role, comm, peer] = entry.first;
      if (role == Role::Receive)
        return peer != rank && entry.second > count_of(peer, {Role::Send, comm, rank});
      return role == Role::Collective && least_joined_.contains(comm) &&
             entry.second > least_joined_.at(comm);
    });
  }

  /// Bisects until only one operation lies between a time that is too late and one that is not.
  void move_back(std::uint32_t index) {
    Rank& rank = ranks_[index];
    Nanoseconds too_late = std::exchange(rank.time, definitions_.global_begin());
    const Counts before = std::exchange(rank.counts, {});
    std::uint64_t too_many = total_of(before);
    while (rank.time + 1 < too_late && total_of(rank.counts) + 1 < too_many) {
      const Nanoseconds middle = rank.time + (too_late - rank.time) / 2;
      Counts counts;
      for (const std::uint32_t location : rank.locations) add_counts(location, middle, counts);
      if (is_ahead(index, counts)) {
        too_late = middle;
        too_many = total_of(counts);
      } else {
        rank.time = middle;
        rank.counts = std::move(counts);
      }
    }
    for (const std::uint32_t location : rank.locations) landings_[location] = rank.time;
    for (const auto& [channel, count] : before) {
      const auto least = least_joined_.find(std::get<1>(channel));
      if (std::get<Role>(channel) == Role::Collective && least != least_joined_.end())
        least->second = std::min(least->second, count_of(index, channel));
    }
  }

  const OpenTrace& trace_;
  const Definitions& definitions_;
  Partners partners_;
  std::vector<Rank> ranks_;
  std::vector<Nanoseconds> landings_;
  std::map<std::int64_t, std::uint64_t> least_joined_;  ///< By communicator with several selected members.
};

}  // namespace

std::vector<Nanoseconds> causal_landings(const OpenTrace& trace, const Selection& selection,
                                         Nanoseconds jump_to) {
  return Lander{trace, selection, jump_to}.run();
}

}  // namespace tracefold
