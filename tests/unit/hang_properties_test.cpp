#include <random>

#include "hung_job.hpp"

namespace tracefold::test::hang_test {

/// Runs random programs of barriers and of waits for synchronous messages, one completion at a time.
class Simulation {
 public:
  explicit Simulation(std::mt19937& random) : random_{random}, ranks_(2 + random() % 4) {
    for (int event = 0; event < 10; ++event) {
      if (random() % 5 == 0) {
        for (Rank& rank : ranks_) rank.calls.emplace_back();
        continue;
      }
      const auto sender = static_cast<int>(random() % ranks_.size());
      const auto receiver = static_cast<int>(random() % ranks_.size());
      const auto tag = static_cast<int>(random() % 2);
      if (sender == receiver) continue;
      add(sender, to(receiver, tag));
      add(receiver, from(random() % 4 == 0 ? op::kAnyPeer : sender, tag));
    }
    for (Rank& rank : ranks_) {
      if (rank.calls.size() > 1 && random() % 3 == 0)
        std::swap(rank.calls[random() % rank.calls.size()], rank.calls[0]);
    }
  }

  /// False if nothing can happen any more.
  bool step() {
    std::vector<std::function<void()>> moves;
    for (std::size_t number = 0; number < ranks_.size(); ++number) {
      Rank& rank = ranks_[number];
      if (rank.next == rank.calls.size()) continue;
      if (!rank.is_inside) {
        moves.emplace_back([&rank] {
          rank.is_inside = true;
          rank.open = rank.calls[rank.next];
          rank.barriers += rank.open.empty() ? 1 : 0;
        });
      } else if (can_leave(rank)) {
        moves.emplace_back([&rank] {
          rank.is_inside = false;
          ++rank.next;
        });
      }
      add_matches(static_cast<int>(number), moves);
    }
    if (!moves.empty()) moves[random_() % moves.size()]();
    return !moves.empty();
  }

  [[nodiscard]] HangReport report() const {
    Job job{static_cast<int>(ranks_.size())};
    for (int number = 0; number < std::ssize(ranks_); ++number) {
      const Rank& rank = ranks_[static_cast<std::size_t>(number)];
      if (rank.barriers > 0) job.writer(number).note_collective(0, rank.barriers);
      if (rank.next == rank.calls.size()) job.enter(number, "MPI_Finalize");
      if (!rank.is_inside) continue;
      const std::vector<Awaited>& call = rank.calls[rank.next];
      // One that is about to leave has not stood still for long.
      if (can_leave(rank)) {
        job.block(number, "MPI_Waitall", call, 0, 100);
      } else if (call.empty()) {
        job.meet(number, "MPI_Barrier", rank.barriers);
      } else {
        job.block(number, "MPI_Waitall", call);
      }
    }
    return job.report();
  }

  [[nodiscard]] std::size_t progress_of(std::size_t rank) const { return ranks_[rank].next; }

 private:
  struct Rank {
    std::vector<std::vector<Awaited>> calls;  ///< An empty one is a barrier.
    std::size_t next = 0;
    bool is_inside = false;
    std::vector<Awaited> open;
    std::uint32_t barriers = 0;
  };

  void add(int rank, const Awaited& message) {
    auto& calls = ranks_[static_cast<std::size_t>(rank)].calls;
    if (calls.empty() || calls.back().empty() || random_() % 3 != 0) calls.emplace_back();
    calls.back().push_back(message);
  }

  [[nodiscard]] bool can_leave(const Rank& rank) const {
    if (!rank.calls[rank.next].empty()) return rank.open.empty();
    return std::ranges::all_of(ranks_,
                               [&rank](const Rank& other) { return other.barriers >= rank.barriers; });
  }

  void add_matches(int sender, std::vector<std::function<void()>>& moves) {
    std::vector<Awaited>& sends = ranks_[static_cast<std::size_t>(sender)].open;
    for (auto send = sends.begin(); send != sends.end(); ++send) {
      if (send->kind() != Kind::Send) continue;
      std::vector<Awaited>& receives = ranks_[static_cast<std::size_t>(send->peer())].open;
      const auto tag = static_cast<int>(send->tag());
      const auto receive = std::ranges::find_if(receives, [&](const Awaited& one) {
        return one == from(sender, tag) || one == from(op::kAnyPeer, tag);
      });
      if (receive == receives.end()) continue;
      moves.emplace_back([&sends, &receives, send, receive] {
        sends.erase(send);
        receives.erase(receive);
      });
    }
  }

  std::mt19937& random_;
  std::vector<Rank> ranks_;
};

TEST_CASE("hang: no rank of a deadlock ever goes on", "[hang]") {
  std::mt19937 random{7};
  int deadlocks = 0;
  for (int run = 0; run < 600; ++run) {
    Simulation simulation{random};
    std::map<std::uint32_t, std::size_t> stuck_at;
    while (simulation.step()) {
      for (const HangReport::Cycle& cycle : simulation.report().wait_cycles) {
        for (const HangReport::Cycle::Step& step : cycle.steps) {
          if (cycle.is_deadlock) stuck_at.try_emplace(step.rank, simulation.progress_of(step.rank));
        }
      }
    }
    for (const auto& [rank, progress] : stuck_at) REQUIRE(simulation.progress_of(rank) == progress);
    deadlocks += stuck_at.empty() ? 0 : 1;
  }
  CHECK(deadlocks > 100);
}

TEST_CASE("hang: a flipped bit in a note takes the note away", "[hang]") {
  const std::size_t word =
      GENERATE(as<std::size_t>{}, note::kHead, note::kCheck, note::kList, note::kList + 1);
  for (unsigned bit = 0; bit < 64; ++bit) {
    Job job = pair_in_deadlock();
    job.at(0).waits.words[word] ^= static_cast<std::int64_t>(std::uint64_t{1} << bit);
    REQUIRE(job.report().places.at(0).waits.empty());
  }
}

TEST_CASE("hang: any words give a report", "[hang]") {
  std::mt19937_64 random{11};
  const auto small = [&random] { return static_cast<int>(random() % 9) - 4; };
  for (int run = 0; run < 500; ++run) {
    Job job{4};
    job.add_communicator({0, 3}, {1, 2});
    job.add_communicator({0, 9});
    for (int rank = 0; rank < 4; ++rank) {
      std::vector<Awaited> awaited(random() % 3);
      for (Awaited& one : awaited)
        one = Awaited::of(static_cast<Kind>(random() % 11), small(), small(), small());
      run % 5 == 0 && !awaited.empty() ? job.poll(rank, awaited) : job.block(rank, "MPI_Waitall", awaited);
      for (std::int64_t& word : job.at(rank).waits.words)
        word ^= static_cast<std::int64_t>(random() % 16 == 0 ? random() >> random() % 64 : 0);
      job.seen.ranks[static_cast<std::size_t>(rank)] = static_cast<Life>(random() % 8 % 3);
    }
    std::int64_t placed = 0;
    for (const HangReport::Place& place : job.report().places) {
      placed += place.ranks.size();
      for (const HangReport::Wait& wait : place.waits) {
        if (wait.peer.form == HangReport::Value::Form::Fixed)
          REQUIRE((wait.peer.number >= 0 && wait.peer.number < 4));
      }
    }
    REQUIRE(placed == 4);
    REQUIRE_FALSE(job.json()["findings"].empty());
    REQUIRE_FALSE(job.text().empty());
  }
}

}  // namespace tracefold::test::hang_test
