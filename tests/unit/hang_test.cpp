#include <catch2/catch.hpp>
#include <random>
#include <sstream>

#include "adapters/mpi/note_writer.hpp"
#include "analysis/hangs/hang_report.hpp"
#include "model/operations.hpp"

namespace tracefold {
namespace {

using Catch::Contains;
using note::Awaited;
using note::Head;
using note::Kind;
using Life = Whereabouts::Life;
using Texts = std::vector<std::string>;

constexpr Nanoseconds kSecond = 1'000'000'000;
constexpr Nanoseconds kLong = 60 * kSecond;

Awaited from(std::int64_t peer, int tag = 0, int comm = 0) {
  return Awaited::of(Kind::Receive, comm, peer, tag);
}
Awaited to(std::int64_t peer, int tag = 0, int comm = 0) { return Awaited::of(Kind::Send, comm, peer, tag); }

/// A job in which every rank is in `main`, until it is put elsewhere. A tick is a nanosecond.
class Job {
 public:
  explicit Job(int ranks) {
    definitions().regions = {{.name = "app", .role = RegionRole::Program}, {.name = "main"}};
    definitions().sites.push_back({"app", 16, "/src/app.c", 12});
    definitions().communicators = {{.members = RankList::range(0, ranks)}, {}};
    definitions().processes.assign(static_cast<std::size_t>(ranks), {.communicators = {0, 1}});
    seen.ranks.assign(static_cast<std::size_t>(ranks), Life::Running);
    for (int rank = 0; rank < ranks; ++rank) add_thread(rank, 0);
  }

  /// Returns the number by which the other functions know it. A rank's first thread has the rank's.
  int add_thread(int rank, std::uint32_t number) {
    seen.threads.push_back({.location = static_cast<std::uint32_t>(definitions().locations.size()),
                            .stack = {{0, 0, kLong}, {1, 0, kLong}},
                            .ticks_at_last_sign = 2 * kLong,
                            .nanoseconds_per_tick = 1});
    definitions().locations.push_back({.rank = static_cast<std::uint32_t>(rank), .thread = number});
    return static_cast<int>(seen.threads.size()) - 1;
  }

  /// The processes number it 2, 3 and so on, which is not its id.
  void add_communicator(const std::vector<int>& members, const std::vector<int>& others = {}) {
    definitions().communicators.emplace_back();
    for (Process& process : definitions().processes)
      process.communicators.push_back(static_cast<CommId>(definitions().communicators.size()));
    definitions().communicators.push_back({.members = RankList{members}, .other_members = RankList{others}});
  }

  void enter(int thread, const std::string& call, Nanoseconds length = kLong) {
    at(thread).stack.resize(2);
    at(thread).stack.push_back({region_for(call), 1, length});
  }

  void block(int thread, const std::string& call, const std::vector<Awaited>& awaited,
             std::uint64_t flags = 0, Nanoseconds length = kLong) {
    enter(thread, call, length);
    mpi::NoteWriter notes = writer(thread);
    notes.begin();
    for (std::size_t i = 0; i < awaited.size(); ++i) notes.list(i, awaited[i]);
    notes.publish(Head::of(note::State::Blocks, note::mark_of(call), flags).plus(awaited.size()));
  }

  void meet(int thread, const std::string& call, std::uint32_t number, int comm = 0,
            int root = op::kAnyPeer) {
    writer(thread).note_collective(comm, number);
    block(thread, call, {Awaited::of(Kind::Collective, comm, root, number, note::mark_of(call))});
  }

  /// In turn for each of `awaited`, every 10 microseconds for 10 ms, and once more at `until`.
  void poll(int thread, const std::vector<Awaited>& awaited, Ticks until = 2 * kLong) {
    const Head head = Head::of(note::State::Polls, note::mark_of("MPI_Test"));
    for (std::size_t poll = 0; poll <= 1000; ++poll) {
      if (writer(thread).note_poll(head, poll == 1000 ? until : kLong + 10'000 * poll))
        writer(thread).list_polled(awaited[poll % awaited.size()]);
    }
  }

  Whereabouts::Thread& at(int thread) { return seen.threads[static_cast<std::size_t>(thread)]; }
  mpi::NoteWriter writer(int thread) { return mpi::NoteWriter{&at(thread).waits}; }
  Definitions& definitions() { return seen.definitions; }
  [[nodiscard]] HangReport report() const { return explain_whereabouts(seen); }
  [[nodiscard]] Json json() const { return json_of(report()); }

  [[nodiscard]] Texts kinds() const {
    Texts kinds;
    for (const HangReport::Finding& finding : report().findings) kinds.push_back(finding.kind);
    return kinds;
  }
  [[nodiscard]] std::string finding(std::size_t index = 0) const { return report().findings.at(index).text; }
  [[nodiscard]] std::string text() const {
    std::ostringstream out;
    write_text(out, report());
    return out.str();
  }

  Whereabouts seen;

 private:
  RegionId region_for(const std::string& call) {
    std::vector<Region>& regions = definitions().regions;
    const auto id = static_cast<RegionId>(std::ranges::find(regions, call, &Region::name) - regions.begin());
    if (id == regions.size()) regions.push_back({.name = call, .paradigm = Paradigm::Mpi});
    return id;
  }
};

/// Ranks 0 and 1 receive from each other.
Job pair_in_deadlock(int ranks = 2) {
  Job job{ranks};
  job.block(0, "MPI_Recv", {from(1, 5)});
  job.block(1, "MPI_Recv", {from(0, 5)});
  return job;
}

TEST_CASE("hang: a cycle of receives is named, and then each place", "[hang]") {
  CHECK(pair_in_deadlock(3).text() ==
        R"(Deadlock: ranks 0,1 have waited for each other for 60.0 s. Rank 0, in MPI_Recv at app.c:12, waits
  for rank 1 to send tag 5. Rank 1, in MPI_Recv at app.c:12, waits for rank 0 to send tag 5.

rank 0: in MPI_Recv for 60.0 s
    waits for a message from rank 1, tag 5, on MPI_COMM_WORLD
rank 1: in MPI_Recv for 60.0 s
    waits for a message from rank 0, tag 5, on MPI_COMM_WORLD
  MPI_Recv, called at app.c:12
  main
  app

rank 2: outside MPI, in a call of main that has lasted 60.0 s
  main
  app
)");
}

TEST_CASE("hang: what can still end is no deadlock", "[hang]") {
  Job job = pair_in_deadlock(3);
  SECTION("a wildcard") { job.block(0, "MPI_Recv", {from(op::kAnyPeer)}); }
  SECTION("one of several requests") {
    job.block(0, GENERATE("MPI_Waitany", "MPI_Waitall"), {from(1), from(2)});
  }
  SECTION("a request that is not listed") {
    job.block(0, "MPI_Waitall", std::vector(note::kMostListed + 1, from(1)));
  }
  SECTION("a request of another kind") { job.block(0, "MPI_Waitall", {from(1), Awaited{}}); }
  SECTION("a message on its way") { job.block(0, "MPI_Send", {to(1, 5)}); }
  SECTION("a call shorter than the skew") { job.block(0, "MPI_Recv", {from(1)}, 0, 4 * kSecond); }
  SECTION("a call that began after the other was seen") {
    job.block(0, "MPI_Recv", {from(1)}, 0, 8 * kSecond);
    job.at(0).seen_at += 4 * kSecond;
  }
  SECTION("a rank without a journal") { job.seen.ranks[1] = Life::Unknown; }
  SECTION("a thread that runs") {
    job.block(0, "MPI_Recv", {from(1)}, Head::kAmongThreads);
    job.add_thread(0, 1);
  }
  SECTION("a note of another call") { job.enter(0, "MPI_Probe"); }
  SECTION("a note of a call that has returned") { job.at(0).stack.pop_back(); }
  SECTION("a note that is being written") { job.writer(0).begin(); }
  SECTION("an intercommunicator, whose peers are the other group") {
    job.add_communicator({0, 1}, {2});
    job.block(1, "MPI_Recv", {from(GENERATE(0, -1), 0, 2)});
  }
  SECTION("a collective that the peer has left") {
    job.meet(0, "MPI_Reduce", 3, 0, 0);
    job.writer(1).note_collective(0, 3);
  }
  CHECK(job.report().wait_cycles.empty());
}

TEST_CASE("hang: a cycle with a way out says what that is", "[hang]") {
  Job job = pair_in_deadlock();
  std::string way;
  SECTION("polls") {
    job = Job{2};
    job.block(1, "MPI_Recv", {from(0)});
    job.poll(0, {from(1)});
    way = "the polling stops";
  }
  SECTION("threads") {
    job.block(0, "MPI_Recv", {from(1)}, Head::kAmongThreads);
    way = "a thread that has not been seen";
  }
  SECTION("a large message for a receive that was posted before") {
    job.block(0, "MPI_Send", {to(1, 6)});
    job.block(1, "MPI_Recv", {from(0, 5)}, Head::kHasOtherRequests);
    way = "a message is still on its way";
  }
  CHECK(job.kinds().at(0) == "wait_cycle");
  CHECK_FALSE(job.report().wait_cycles.at(0).is_deadlock);
  CHECK_THAT(job.finding(), Contains("unless " + way));
}

TEST_CASE("hang: other threads are no way out below MPI_THREAD_MULTIPLE", "[hang]") {
  Job job = pair_in_deadlock();
  job.add_thread(0, 1);
  CHECK(job.kinds() == Texts{"deadlock"});
  CHECK_THAT(job.finding(), Contains("Thread 0 of rank 0, in MPI_Recv"));
}

TEST_CASE("hang: a loop of polls is one place, inside a call or between two", "[hang]") {
  Job job{4};
  for (const int rank : {0, 1}) job.poll(rank, {from(3, 1), from(3, 2), from(3, 3)});
  job.enter(1, "MPI_Test", 50);
  job.poll(2, {from(3)}, 2 * kLong - 3 * kSecond);
  const Json places = job.json()["places"];
  REQUIRE(places.size() == 2);
  CHECK(places[0]["ranks"] == "0,1");
  CHECK(places[0]["call"] == "MPI_Test");
  CHECK(places[0]["waits"].size() == 3);
  CHECK(places[0]["seconds"] == 60.0);
  CHECK(places[1]["ranks"] == "2,3");
  CHECK(places[1]["call"].is_null());
}

TEST_CASE("hang: the ranks missing from a collective are named with their places", "[hang]") {
  Job job{6};
  job.add_communicator({5, 3, 1, 0});
  job.meet(5, "MPI_Barrier", 7, 2);
  job.meet(3, "MPI_Barrier", 7, 2);
  job.meet(0, "MPI_Barrier", 6, 2);
  job.at(0).stack.pop_back();
  job.block(1, "MPI_Recv", {from(1, 9, 2)});
  CHECK(job.kinds() == Texts{"deadlock", "missing_from_collective"});
  CHECK(job.finding(1) ==
        "Ranks 3,5 wait in MPI_Barrier on communicator 3 (ranks 5-1:-2,0), which ranks 0,1 have not reached: "
        "rank 0 is outside MPI, in main; rank 1 is in MPI_Recv at app.c:12.");
  CHECK(job.json()["wait_cycles"][0]["steps"] == Json::parse(R"([{"rank": 1, "thread": 0, "call": "MPI_Recv"},
                                                          {"rank": 3, "thread": 0, "call": "MPI_Barrier"}])"));
  SECTION("a count that may be lost leaves a doubt") {
    SECTION("to another communicator") { job.writer(1).note_collective(2 + note::kCountSlots, 1); }
    SECTION("with a thread that has ended") { job.at(1).outlives_others = true; }
    CHECK(job.kinds().at(0) == "wait_cycle");
    CHECK_THAT(job.finding(1), Contains("ranks 0,1 are not in"));
  }
}

TEST_CASE("hang: collectives that differ are told from one that is slow", "[hang]") {
  Job job{3};
  for (const int rank : {0, 1, 2}) job.meet(rank, "MPI_Bcast", 4, 0, 0);
  CHECK(job.kinds() == Texts{"long_wait"});
  job.meet(2, "MPI_Bcast", 4, 0, 1);
  CHECK(
      job.finding() ==
      "The ranks disagree on collective 4 of MPI_COMM_WORLD: rank 2 is in MPI_Bcast at app.c:12 with root 1; "
      "ranks 0,1 are in MPI_Bcast at app.c:12 with root 0.");
  for (const int rank : {0, 1}) job.meet(rank, "MPI_Barrier", 4);
  CHECK(job.kinds() == Texts{"mismatched_collectives"});
  job.enter(2, "MPI_Finalize");
  CHECK(job.kinds() == Texts{"passed_collective"});
}

TEST_CASE("hang: a near miss in tag or communicator is pointed out", "[hang]") {
  Job job = pair_in_deadlock();
  job.block(1, "MPI_Ssend", {to(0, 6)});
  CHECK(job.finding(1) ==
        "Tags may differ: rank 0 waits for a message with tag 5 from rank 1, which sends it one with tag 6.");
  job.add_communicator({0, 1});
  job.block(1, "MPI_Ssend", {to(0, 5, 2)});
  CHECK(job.kinds() == Texts{"deadlock", "communicator_mismatch"});
  job.writer(1).note_send(to(0, 7));
  job.enter(1, "MPI_Finalize");
  CHECK(job.kinds() == Texts{"tag_mismatch", "finalized_peer"});
  CHECK(job.finding(1) == "Rank 0 waits for rank 1, which is in MPI_Finalize at app.c:12.");
}

TEST_CASE("hang: a rank has died only if others outlived it", "[hang]") {
  Job job = pair_in_deadlock();
  job.seen.ranks[1] = Life::Ended;
  CHECK(job.finding() == "Rank 0 waits for rank 1, which is dead, last seen in MPI_Recv at app.c:12.");
  job.seen.ranks[0] = Life::Ended;
  CHECK(job.kinds() == Texts{"deadlock"});
  job.at(0).seen_at += kLong;
  CHECK(job.kinds() == Texts{"dead_peer"});
  job.block(0, "MPI_Recv", {from(op::kAnyPeer)});
  CHECK(job.kinds() == Texts{"no_sender"});
}

TEST_CASE("hang: a rank that was stopped long ago does not hide who waits for it", "[hang]") {
  Job job = pair_in_deadlock();
  job.block(1, "MPI_Send", {to(0, 5)});
  job.at(0).seen_at += 2 * kLong;
  CHECK(job.finding() ==
        "Rank 0 waits for rank 1, which is giving no sign of life, last seen in MPI_Send at app.c:12.");
  for (const int rank : {0, 1}) job.meet(rank, "MPI_Barrier", 1);
  CHECK(job.report().missing_from_collectives.at(0).missing == RankList::range(1, 1));
}

TEST_CASE("hang: the report of 100,000 ranks is short", "[hang]") {
  constexpr int kRanks = 100'000;
  Job job{kRanks};
  for (int rank = 0; rank < kRanks; ++rank) job.block(rank, "MPI_Ssend", {to((rank + 1) % kRanks, rank)});
  CHECK_THAT(job.text(),
             Contains("ranks 0-99999: in MPI_Ssend for 60.0 s\n"
                      "    waits for a send to rank+1 mod 100000, various tags, on MPI_COMM_WORLD\n") &&
                 Contains("99,996 more ranks"));
  for (int rank = 0; rank < kRanks; ++rank) job.block(rank, "MPI_Recv", {from(rank ^ 1)});
  const std::string pairs = job.text();
  CHECK_THAT(pairs, Contains("49,996 more like this, on ranks 8-99999") &&
                        Contains("ranks 1-99999:2: in MPI_Recv") && Contains("from rank-1, tag 0"));
  CHECK(pairs.size() < 2000);
  for (int rank = 0; rank < kRanks; ++rank) {
    rank % 2 == 0 ? job.meet(rank, "MPI_Barrier", 1) : job.block(rank, "MPI_Recv", {from(op::kAnyPeer)});
  }
  CHECK(job.kinds() == Texts{"deadlock", "missing_from_collective"});
}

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

}  // namespace
}  // namespace tracefold
