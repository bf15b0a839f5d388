#include "hung_job.hpp"

namespace tracefold::test::hang_test {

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

TEST_CASE("hang: a thread in the MPI library's own I/O is in MPI, and waits for no rank", "[hang]") {
  Job job{2};
  job.block(0, "MPI_Recv", {from(1)});
  job.block(1, "MPI_File_write", {from(0)});
  job.at(1).stack.push_back({static_cast<RegionId>(job.definitions().regions.size()), 0, kSecond});
  job.definitions().regions.push_back({.name = "pwrite", .paradigm = Paradigm::Io});
  CHECK(job.finding() == "Rank 0 waits for rank 1, which is in pwrite, inside MPI_File_write.");
  CHECK_THAT(job.text(), Contains("rank 1: in MPI_File_write for 60.0 s\n  pwrite\n"));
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

}  // namespace tracefold::test::hang_test
